#include "models/vanilla/accelerator.hpp"

#include "models/cost/job_cost.hpp"
#include "models/memory/clock.hpp"

namespace tilesim {

Accelerator::Accelerator(const sc_core::sc_module_name& name, const Architecture& arch, bool timing_only)
    : ArrayModule(name),
      arch_(arch),
      timing_only_(timing_only),
      sequencer_("sequencer", arch, Clock(), *this, counters()) {}

void Accelerator::advance() {
  has_started_ = !has_started_;
  if (!has_started_) {
    sequencer_.rethrow_failure();
    return raise_interrupt();
  }
  if (!timing_only_) {
    sequencer_.start(next_job());
    return next_trigger(sequencer_.done());
  }
  // The host waits, so nothing else uses DRAM. With no data to move, equal blocks need not each be simulated.
  const ArrayCounters own = job_counters(arch_, next_job());
  counters() += own;
  next_trigger(time_of(own.cycles));
}

MemoryBus::Answer Accelerator::send(std::span<const DramAccess> accesses, int64_t cycle) {
  const int64_t now = current_cycle();
  return {now + cycles_of(dram_.send_burst(accesses, time_of(cycle - now))) - arch_.dram_latency_cycles()};
}

/// The buffer has a window of DRAM's addresses, and the simulator keeps the bytes of both in one place.
void Accelerator::access_buffer(std::span<const DramAccess> accesses) {
  const Memories all{dram_.memory()};
  for (const DramAccess& access : accesses) {
    deliver(*access.descriptor, access.writes ? access.local : all, access.writes ? all : access.local);
  }
}

}  // namespace tilesim
