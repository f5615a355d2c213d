#include "models/host/host_cpu.hpp"

#include <algorithm>
#include <utility>

#include "isa/array_registers.hpp"
#include "isa/execute/execute.hpp"
#include "isa/numerics/random.hpp"
#include "isa/program.hpp"
#include "models/cost/host_cost.hpp"
#include "models/memory/clock.hpp"

namespace tilesim {

HostCpu::HostCpu(const sc_core::sc_module_name& name, const Architecture& arch, bool timing_only)
    : sc_module(name), arch_(arch), timing_only_(timing_only) {
  SC_METHOD(advance);
  sensitive << started_;
  dont_initialize();
}

void HostCpu::start(const Section& section, uint64_t random_key) {
  random_key_ = random_key;
  section_ = &section;
  position_ = 0;
  counters_ = {};
  started_.notify(sc_core::SC_ZERO_TIME);
}

HostCpu::Counters HostCpu::finish() const {
  if (fault_) std::rethrow_exception(fault_);
  ensure(position_ == section_->instructions.size() && !waits_for_array_, "the host finishes its section");
  return counters_;
}

void HostCpu::advance() {
  // An exception must not pass through the SystemC kernel.
  try {
    if (std::exchange(waits_for_array_, false)) {
      sc_core::sc_time delay;
      int64_t running = 0;
      access_register(tlm::TLM_READ_COMMAND, control_register, running, delay);
      ensure(running == 0, "the array is idle when it interrupts");
      counters_.busy_cycles += cycles_of(delay);
      record(Timeline::array_track, "job", job_start_cycle_, current_cycle() - job_start_cycle_);
      record(Timeline::host_track, "interrupt", current_cycle(), cycles_of(delay));
      next_trigger(delay);
    } else if (position_ < section_->instructions.size()) {
      const Operation& operation = section_->instructions[position_].operation;
      check_scale(operation);
      run(operation);
      ++position_;
    }
  } catch (const std::exception&) {
    fault_ = std::current_exception();
  }
}

void HostCpu::record(int32_t track, std::string_view name, int64_t start_cycle, int64_t cycles) {
  if (timeline_ != nullptr) timeline_->add({track, name, start_cycle, cycles});
}

void HostCpu::check_scale(const Operation& operation) {
  const std::optional<ScaleOutOfRange> scale = scale_out_of_range(operation, dram.memory());
  if (!scale) return;
  if (scale->checked) raise_fault(*section_, position_, 0, to_string(*scale));
  if (!counters_.wrapped_scale) counters_.wrapped_scale = scale->value;
}

void HostCpu::run(const Operation& operation) {
  if (std::holds_alternative<ArrayJob>(operation)) return launch(operation);
  try {
    if (!timing_only_) execute(operation, dram.memory(), {.random_key = random_bits(random_key_, position_)});
  } catch (const IndexOutOfRange& fault) {
    raise_fault(*section_, position_, 0, fault.what());
  }
  const HostWork work = host_work(arch_, operation);
  counters_.traffic += work.traffic;
  const int64_t busy = work.launch_cycles + work.busy_cycles;
  std::vector<DramAccess> accesses;
  for (const auto& [address, bytes] : work.sources) accesses.push_back({false, address, bytes});
  accesses.push_back({true, work.result_address, work.traffic.written_bytes});
  const LinkTime link = hosts_link_time(arch_, work.traffic);
  const int64_t arrival =
      std::max(work.launch_cycles + link.total(),
               cycles_of(dram.send_burst(accesses, time_of(work.launch_cycles + link.start_cycles))));
  counters_.link_cycles += link.total();
  const int64_t stall = std::max<int64_t>(arrival - busy, 0);
  counters_.busy_cycles += busy;
  counters_.stall_cycles += stall;
  counters_.latency_cycles += std::min(stall, arch_.dram_latency_cycles());
  record(Timeline::host_track, mnemonic(operation), current_cycle(), busy + stall);
  next_trigger(time_of(busy + stall));
}

void HostCpu::launch(Operation operation) {
  for (Log2Scale* scale : scales_of(operation)) {
    if (scale != nullptr) *scale = {low_six_bits(read_scale(*scale, dram.memory()))};
  }
  const auto& job = std::get<ArrayJob>(operation);
  sc_core::sc_time delay = time_of(from_host_cycles(arch_, real(arch_.host.launch_cycles)));
  JobRegisters values = to_registers(job);
  for (int64_t index = 0; index < std::ssize(values); ++index) {
    if (!is_written(job, index)) continue;
    access_register(tlm::TLM_WRITE_COMMAND, first_job_register + index * register_bytes, values[index],
                    delay);
  }
  int64_t start = 1;
  access_register(tlm::TLM_WRITE_COMMAND, control_register, start, delay);
  counters_.busy_cycles += cycles_of(delay);
  record(Timeline::host_track, "launch", current_cycle(), cycles_of(delay));
  job_start_cycle_ = current_cycle() + cycles_of(delay);
  waits_for_array_ = true;
  next_trigger(*interrupt_);
}

void HostCpu::access_register(tlm::tlm_command command, int64_t address, int64_t& value,
                              sc_core::sc_time& delay) {
  tlm::tlm_generic_payload payload;
  payload.set_command(command);
  payload.set_address(address);
  payload.set_data_ptr(reinterpret_cast<unsigned char*>(&value));
  payload.set_data_length(register_bytes);
  payload.set_streaming_width(register_bytes);
  delay += time_of(from_host_cycles(arch_, real(arch_.host.register_cycles)));
  array_socket->b_transport(payload, delay);
  ensure(payload.is_response_ok(), "the array takes the host's transactions");
}

}  // namespace tilesim
