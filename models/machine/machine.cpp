#include "models/machine/machine.hpp"

#include <fmt/format.h>

#include "isa/numerics/random.hpp"
#include "isa/verify/verifier.hpp"
#include "models/cost/compute_cost.hpp"
#include "models/cost/energy.hpp"
#include "models/host/host_cpu.hpp"
#include "models/machine/kernel.hpp"
#include "models/machine/tile_chip.hpp"
#include "models/memory/clock.hpp"
#include "models/rtl/array/rtl_accelerator.hpp"
#include "models/rtl/units/tile_units.hpp"
#include "models/vanilla/accelerator.hpp"

namespace tilesim {
namespace {

std::optional<std::string> why_illegal(const Architecture& arch, const ArrayJob& job) {
  if (!arch.has_array) return "illegal instruction: the architecture has no array";
  for (const Format* format : {job.work.input.format, job.work.filter.format}) {
    if (!arch.array.takes(*format)) {
      return fmt::format("illegal instruction: the array does not take {}", format->name);
    }
  }
  for (const ArrayOperand operand : array_operands) {
    const int64_t needed = bank_bytes_needed(job, operand);
    if (needed <= bank_bytes(arch.array, operand)) continue;
    return fmt::format("out-of-bounds access: a block of the {} has {} bytes, and a bank has {}",
                       array_buffer_names.at(static_cast<size_t>(operand)), needed,
                       bank_bytes(arch.array, operand));
  }
  return std::nullopt;
}

void check_jobs(const Architecture& arch, const Section& section) {
  for (size_t index = 0; index < section.instructions.size(); ++index) {
    const auto* job = std::get_if<ArrayJob>(&section.instructions[index].operation);
    if (const auto cause = job != nullptr ? why_illegal(arch, *job) : std::nullopt) {
      raise_fault(section, index, 0, *cause);
    }
    if (job != nullptr && arch.array.is_rtl()) check_rtl_implements(job->work);
  }
}

void add_array_counters(const ArrayConfig& config, const ArrayCounters& array, SectionCounters& counters) {
  counters.array = array;
  counters.breakdown[Activity::compute] = array.fold_cycles - array.refill_cycles;
  counters.breakdown[Activity::memory] += array.cycles - counters.breakdown[Activity::compute];
  counters.issued_macs = array.issued_macs;
  counters.cycles_at_peak = real(array.issued_macs) / real(config.rows * config.cols);
  counters.dram.read_bytes += array.bytes[0] + array.bytes[1];
  counters.dram.written_bytes += array.bytes[2];
  counters.dram_streaming_cycles += array.dma_cycles;
  counters.dram_latency_cycles += array.latency_cycles;
}

void add_energy(const Architecture& arch, const EnergyModel& model, const Section& section,
                SectionCounters& counters) {
  const bool is_on_tiles = section.kind != Section::Kind::host;
  const int64_t dram_bytes = counters.dram.read_bytes + counters.dram.written_bytes;
  counters.energy = model.of_the_rest(counters.cycles, counters.breakdown[Activity::host], dram_bytes,
                                      is_on_tiles ? dram_bytes : 0);
  const ArrayJob* job = nullptr;
  for (const auto& [operation, tiles, line] : section.instructions) {
    if (const auto* transfer = std::get_if<Transfer>(&operation)) {
      counters.exchanged_bytes = checked_add(counters.exchanged_bytes, delivered_bytes(transfer->descriptor));
      counters.energy.add(model.of_transfer(*transfer));
    } else if (is_on_tiles && !std::holds_alternative<Sync>(operation)) {
      counters.energy.add(model.of_instruction(operation, instruction_cycles(arch.tiles, operation)),
                          real(std::ssize(tiles)));
    } else if (job == nullptr) {
      job = std::get_if<ArrayJob>(&operation);
    }
  }
  if (job != nullptr) counters.energy.add(model.of_array(*job, counters.array.value()));
}

}  // namespace

class Machine::Parts {
 public:
  Parts(Architecture arch, bool timing_only, const CosimOptions& cosim)
      : arch_(std::move(arch)),
        energy_(arch_),
        rtl_units_(cosim, cosim_counts_),
        dram_("dram", arch_),
        host_("host", arch_, timing_only) {
    host_.dram.socket.bind(dram_.socket);
    if (arch_.has_tiles) chip_.emplace(arch_, dram_, timing_only, rtl_units_);
    if (!arch_.has_array) return;
    if (arch_.array.is_rtl()) {
      accelerator_ = std::make_unique<RtlAccelerator>("vanilla", arch_, timing_only, cosim, cosim_counts_);
    } else {
      accelerator_ = std::make_unique<Accelerator>("vanilla", arch_, timing_only);
    }
    accelerator_->dram().socket.bind(dram_.socket);
    host_.array_socket.bind(accelerator_->registers);
    host_.connect_interrupt(accelerator_->interrupt());
  }

  Dram& dram() { return dram_; }

  void restart(uint64_t random_key) {
    random_key_ = random_key;
    if (chip_) chip_->unload();
  }

  SectionCounters run(const Section& section) {
    const int64_t data_bytes = verify(section, limits());
    if (section.instructions.empty()) return {};
    random_key_ = random_bits(random_key_, 0);
    SectionCounters counters = run_in_lockstep(section, data_bytes);
    add_energy(arch_, energy_, section, counters);
    ensure(counters.breakdown.total() == counters.cycles,
           "the critical path is as long as the kernel's time");
    return counters;
  }

  void read_result(const Section& section, size_t index, std::span<std::byte> result) const {
    verify_result(section, index, limits(), std::ssize(result));
    const TransferDescriptor& descriptor = section.results.at(index);
    deliver(descriptor,
            section.kind == Section::Kind::host ? Memories{dram_.contents()} : chip_.value().sram(),
            {result.data()});
  }

  int64_t peak_tile_bytes() const { return chip_ ? chip_->peak_tile_bytes() : 0; }

  void record_to(Timeline* timeline) {
    host_.record_to(timeline);
    if (chip_) chip_->record_to(timeline);
  }

  std::vector<int64_t> code_bytes() const { return chip_ ? chip_->code_bytes() : std::vector<int64_t>(); }

  std::optional<CosimCounts> cosim_counts() const {
    return arch_.tiles.rtl_count > 0 || arch_.array.is_rtl() ? std::optional(cosim_counts_) : std::nullopt;
  }

 private:
  MemoryLimits limits() const { return {arch_.tiles.count, arch_.tiles.sram_bytes(), dram_.size()}; }

  SectionCounters run_in_lockstep(const Section& section, int64_t data_bytes) {
    const bool is_on_host = section.kind == Section::Kind::host;
    try {
      return is_on_host ? run_on_host(section) : chip_.value().run(section, data_bytes, random_key_);
    } catch (const Mismatch& mismatch) {
      ++cosim_counts_.compared;
      ++cosim_counts_.mismatches;
      if (is_on_host) throw Mismatch(fmt::format("{}: {}", describe_section(section), mismatch.what()));
      throw;
    }
  }

  SectionCounters run_on_host(const Section& section) {
    check_jobs(arch_, section);
    const int64_t start_cycle = current_cycle();
    host_.start(section, random_key_);
    run_systemc_kernel();
    const ArrayCounters array = accelerator_ ? accelerator_->take_counters() : ArrayCounters();
    const HostCpu::Counters host = host_.finish();
    SectionCounters counters{.cycles = current_cycle() - start_cycle,
                             .wrapped_scale = host.wrapped_scale,
                             .dram = host.traffic,
                             .dram_streaming_cycles = host.stall_cycles - host.latency_cycles,
                             .dram_latency_cycles = host.latency_cycles};
    counters.breakdown[Activity::memory] = host.stall_cycles;
    counters.breakdown[Activity::host] = host.busy_cycles;
    if (array.jobs > 0) add_array_counters(arch_.array, array, counters);
    return counters;
  }

  Architecture arch_;
  EnergyModel energy_;
  CosimCounts cosim_counts_;
  RtlUnits rtl_units_;
  Dram dram_;
  HostCpu host_;
  std::optional<TileChip> chip_;
  std::unique_ptr<ArrayModule> accelerator_;
  uint64_t random_key_ = 0;  ///< Each section derives its key from the previous one.
};

Machine::Machine(const Architecture& arch, bool timing_only, const CosimOptions& cosim)
    : timing_only_(timing_only) {
  elaborate([&] { parts_ = std::make_unique<Parts>(arch, timing_only, cosim); });
}

Machine::~Machine() = default;

void Machine::resize_dram(int64_t bytes) { parts_->dram().resize(bytes); }

std::span<std::byte> Machine::dram() {
  return {parts_->dram().contents(), static_cast<size_t>(parts_->dram().size())};
}

void Machine::restart(uint64_t random_key) { parts_->restart(random_key); }

SectionCounters Machine::run(const Section& section) { return parts_->run(section); }

void Machine::read_result(const Section& section, size_t index, std::span<std::byte> result) {
  parts_->read_result(section, index, result);
}

int64_t Machine::peak_tile_bytes() const { return parts_->peak_tile_bytes(); }

void Machine::record_to(Timeline* timeline) { parts_->record_to(timeline); }

std::vector<int64_t> Machine::code_bytes() const { return parts_->code_bytes(); }

std::optional<CosimCounts> Machine::cosim_counts() const { return parts_->cosim_counts(); }

}  // namespace tilesim
