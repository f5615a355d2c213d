#include "models/rtl/array/array_bench.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "isa/numerics/units.hpp"
#include "models/cost/array_cost.hpp"
#include "models/cost/job_cost.hpp"
#include "models/rtl/instruction_case.hpp"
#include "models/rtl/units/own_units.hpp"

namespace tilesim {
namespace {

[[noreturn]] void refuse(const std::string& what) {
  throw InputError("vanilla.impl is rtl, and the RTL does not implement " + what);
}

RtlDesign design_of(const ArrayConfig& array, const Format& operands,
                    const std::vector<std::filesystem::path>& sources) {
  RtlDesign design{sources, "vanilla_top"};
  if (operands.is_float()) design.parameters["Floats"] = "1'b1";
  if (array.dataflow() == Dataflow::weight_stationary) design.parameters["WeightStationary"] = "1'b1";
  for (const auto& [name, value] : {std::pair{"Rows", array.rows},
                                    {"Cols", array.cols},
                                    {"BusBytes", array.bus_bytes},
                                    {"StepCycles", array.step_cycles},
                                    {"InputBankBytes", bank_bytes(array, ArrayOperand::input)},
                                    {"FilterBankBytes", bank_bytes(array, ArrayOperand::filter)},
                                    {"ResultBankBytes", bank_bytes(array, ArrayOperand::result)}}) {
    design.parameters[name] = std::to_string(value);
  }
  return design;
}

void check_formats(const ArrayConfig& array, const Convolve& work) {
  if (work.is_encoded()) refuse("scaled or packed operands");
  const Format& input = *work.input.format;
  const Format& filter = *work.filter.format;
  for (const Format* format : {&input, &filter}) {
    if (format == &formats::int8 || (format->bits == 8 && own_format_code(*format))) continue;
    refuse(fmt::format("{}, but only int8, float8_143, float8_152, float8_e4m3fn and float8_e5m2",
                       format->name));
  }
  if (input.is_float() != filter.is_float()) refuse("an integer operand beside a float");
  if (input.is_float() && array.mac.find_record(input, filter) != nullptr) refuse("vanilla.mac");
  const Format& result = *work.result.format;
  if (input.is_float() ? !own_format_code(result) : &result != &formats::int32) {
    refuse(fmt::format("results in {}", result.name));
  }
}

/// Turns a failure outside a job into a Mismatch. There is no job to replay, so no file is written.
void outside_a_job(std::string_view when, const std::function<void()>& drive) {
  try {
    drive();
  } catch (const RtlFailure& failure) {
    throw Mismatch(fmt::format("vanilla_top, {}: {}", when, failure.what()));
  }
}

}  // namespace

void check_rtl_implements(const ArrayConfig& array) {
  constexpr int64_t longest_side = 64;
  constexpr int64_t widest_bus = 256;
  constexpr int64_t largest_buffer_kib = 16384;
  if (array.dataflow() == Dataflow::input_stationary) refuse("the dataflow is, but only os and ws");
  if (std::max(array.rows, array.cols) > longest_side) {
    refuse(fmt::format("more than {} rows or cols", longest_side));
  }
  if (array.bus_bytes % sum_bytes != 0 || array.bus_bytes > widest_bus) {
    refuse(fmt::format("bus_bytes {}, but only multiples of 4 up to {}", array.bus_bytes, widest_bus));
  }
  const bool has_rates =
      std::any_of(array.rates.begin(), array.rates.end(), [](const auto& own) { return own.rate != 1; });
  for (const auto& [is_set, key] : {std::pair(has_rates, "rates"),
                                    {array.stationary_registers > 1, "stationary_registers"},
                                    {array.shifted_rows_per_cycle > 1, "shifted_rows_per_cycle"},
                                    {array.groups_per_fold > 1, "groups_per_fold"},
                                    {array.has_output_stage(), "output_stage"},
                                    {array.activation_buffer_kib > 0, "activation_buffer_kib"}}) {
    if (is_set) refuse(fmt::format("vanilla.{}", key));
  }
  if (array.step_cycles < 2) refuse("step_cycles below 2");
  if (*std::max_element(array.buffer_kib.begin(), array.buffer_kib.end()) > largest_buffer_kib) {
    refuse(fmt::format("a buffer of more than {} KiB", largest_buffer_kib));
  }
}

void check_rtl_implements(const ArrayConfig& array, const Convolve& work) {
  check_rtl_implements(array);
  check_formats(array, work);
  int64_t largest =
      std::max({bytes_touched(work), work.m(), work.k(), work.groups, work.batch * work.image_inputs()});
  for (const Slide& slide : {work.rows, work.columns}) {
    largest = std::max(largest,
                       slide.outputs * slide.stride + slide.taps * slide.dilation + std::abs(slide.padding));
  }
  if (largest > 1 << 30) refuse("addresses or sizes beyond 2^30");
}

ArrayBench::ArrayBench(const Architecture& arch, const Format& operands,
                       const std::vector<std::filesystem::path>& sources,
                       const std::filesystem::path& waveform)
    : arch_(arch),
      model_(design_of(arch.array, operands, sources), waveform),
      clock_(model_.input("clk_i")),
      register_write_(model_.input("reg_write_i")),
      register_index_(model_.input("reg_index_i")),
      register_input_(model_.input("reg_data_i")),
      register_output_(model_.output("reg_data_o")),
      interrupt_(model_.output("interrupt_o")),
      valid_(model_.output("mem_valid_o")),
      ready_(model_.input("mem_ready_i")),
      operand_(model_.output("mem_operand_o")),
      last_(model_.output("mem_last_o")),
      address_(model_.output("mem_address_o")),
      bytes_(model_.output("mem_bytes_o")),
      write_data_(model_.output("mem_write_data_o")),
      read_valid_(model_.input("mem_read_valid_i")),
      read_data_(model_.input("mem_read_data_i")),
      write_done_(model_.input("mem_write_done_i")),
      launch_(model_.output("launch_o")),
      folding_(model_.output("folding_o")),
      streaming_(model_.output("streaming_o")) {
  if (std::min(read_data_.bits(), write_data_.bits()) < 8 * arch.array.bus_bytes) {
    throw InputError("the RTL's bus is narrower than vanilla.bus_bytes");
  }
  outside_a_job("in its reset", [&] { model_.reset(clock_, model_.input("rst_ni"), true); });
}

void ArrayBench::write_register(size_t index, int64_t value) {
  // Clamping to the largest word is safe, because all block sizes beyond the job's size behave alike.
  const auto word = static_cast<uint32_t>(std::min<int64_t>(value, 0x7fffffff));
  register_index_.set(index);
  register_input_.set(word);
  register_write_.set(1);
  outside_a_job("as a register is written", [&] {
    model_.settle(clock_);
    model_.raise(clock_);
    if (register_output_.get() != word) {
      throw RtlFailure(fmt::format("register {} does not read back", index));
    }
  });
  register_write_.set(0);
}

void ArrayBench::begin_job(const ArrayJob& job, std::byte* memory) {
  job_ = job;
  checker_.emplace(job.work, memory);
  for (const Port* port : {&ready_, &read_valid_, &write_done_}) port->set(0);
  for (size_t index = 0; const int64_t value : to_registers(job)) write_register(++index, value);
  write_register(0, 1);
  start_cycle_ = model_.cycle();
  model_cycles_ = job_cycles(arch_, job);
}

void ArrayBench::take_request(ArrayCounters& counters) {
  const auto operand = std::min<size_t>(operand_.get(), 2);
  const auto bytes = static_cast<int64_t>(bytes_.get());
  const auto address = static_cast<int64_t>(address_.get());
  if (bytes < 1 || bytes > arch_.array.bus_bytes) {
    throw RtlFailure(fmt::format("it asks for a beat of {} bytes", bytes));
  }
  // Even without latency an answer comes a cycle after its request.
  Answer& reply =
      answers_.emplace_back(Answer{model_.cycle() + std::max<int64_t>(arch_.dram_latency_cycles(), 1)});
  if (operand == 2) {
    checker_.value().write(address, bytes, write_data_.bytes().data());
  } else {
    reply.data.resize(bytes);
    checker_.value().read(operand == 1, address, bytes, reply.data.data());
    counters.latency_cycles += std::exchange(has_loaded_, true) ? 0 : arch_.dram_latency_cycles();
  }
  counters.bytes.at(operand) += bytes;
  burst_bytes_ = last_.get() != 0 ? 0 : burst_bytes_ + arch_.array.bus_bytes;
}

/// A request is granted in the last cycle that DRAM needs for it.
void ArrayBench::serve_request(const Booking& book, ArrayCounters& counters) {
  const bool asks = valid_.get() != 0;
  if (grant_cycle_ && !asks) throw RtlFailure("it withdrew a request before that was granted");
  if (asks && !grant_cycle_) {
    const int64_t arrival =
        book(operand_.get() >= 2, static_cast<int64_t>(address_.get()), {burst_bytes_, last_.get() != 0});
    grant_cycle_ = model_.cycle() + std::max<int64_t>(arrival - arch_.dram_latency_cycles() - 1, 0);
  }
  const bool grants = grant_cycle_ == model_.cycle();
  ready_.set(grants ? 1 : 0);
  counters.dma_cycles += asks ? 1 : 0;
  if (!grants) return;
  grant_cycle_.reset();
  take_request(counters);
}

void ArrayBench::answer() {
  const bool is_due = !answers_.empty() && answers_.front().cycle == model_.cycle();
  read_valid_.set(is_due && !answers_.front().data.empty() ? 1 : 0);
  write_done_.set(is_due && answers_.front().data.empty() ? 1 : 0);
  if (!is_due) return;
  std::copy(answers_.front().data.begin(), answers_.front().data.end(), read_data_.bytes().begin());
  answers_.pop_front();
}

void ArrayBench::count(ArrayCounters& counters) {
  if (launch_.get() != 0) has_loaded_ = false;
  counters.steps += launch_.get() != 0 ? 1 : 0;
  counters.fold_cycles += folding_.get() != 0 ? 1 : 0;
  counters.refill_cycles += folding_.get() != 0 ? 1 : 0;
  counters.issued_macs += streaming_.get() != 0 ? arch_.array.rows * arch_.array.cols : 0;
  ++counters.cycles;
}

bool ArrayBench::run_cycle(const Booking& book, ArrayCounters& counters) {
  if (interrupt_.get() != 0) {
    checker_.value().finish();
    if (!answers_.empty()) throw RtlFailure("it interrupts before DRAM has answered");
    ++counters.jobs;
    // The first phase only loads and the last only stores.
    counters.steps -= 2;
    counters.refill_cycles -= uncut_fold_cycles(arch_.array, job_);
    return false;
  }
  if (job_cycle() > 100 * model_cycles_ + 10'000) {
    throw RtlFailure("it has not finished in 100 times the model's cycles");
  }
  count(counters);
  serve_request(book, counters);
  answer();
  model_.settle(clock_);
  model_.raise(clock_);
  return true;
}

}  // namespace tilesim
