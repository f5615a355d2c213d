#include "models/vanilla/accelerator.hpp"

#include "models/memory/clock.hpp"

namespace tilesim {

Accelerator::Accelerator(const sc_core::sc_module_name& name, const Architecture& arch, bool timing_only)
    : ArrayModule(name),
      latency_cycles_(arch.dram_latency_cycles()),
      sequencer_("sequencer", arch, Clock(), *this, counters(), timing_only) {}

void Accelerator::advance() {
  if (!has_started_) {
    sequencer_.start(next_job());
    has_started_ = true;
    return next_trigger(sequencer_.done());
  }
  sequencer_.rethrow_failure();
  has_started_ = false;
  raise_interrupt();
}

MemoryBus::Answer Accelerator::send(std::span<const DramAccess> accesses, int64_t cycle) {
  const int64_t now = current_cycle();
  return {now + cycles_of(dram_.send_burst(accesses, time_of(cycle - now))) - latency_cycles_};
}

}  // namespace tilesim
