#include "models/vanilla/accelerator.hpp"

#include "models/memory/clock.hpp"

namespace tilesim {

Accelerator::Accelerator(const sc_core::sc_module_name& name, const Architecture& arch, bool timing_only)
    : ArrayModule(name),
      latency_cycles_(arch.dram_latency_cycles()),
      sequencer_("sequencer", arch, Clock(), *this, counters(), timing_only) {}

int64_t Accelerator::read_register(size_t index) {
  if (index > 0) return job_registers_.at(index - 1);
  return state_ == State::idle ? 0 : 1;
}

void Accelerator::write_register(size_t index, int64_t value) {
  if (index > 0) job_registers_.at(index - 1) = value;
  if (index == 0 && value == 1) state_ = State::starting;
}

void Accelerator::advance() {
  if (state_ == State::starting) {
    sequencer_.start(from_registers(take_job(job_registers_)));
    state_ = State::running;
    return next_trigger(sequencer_.done());
  }
  sequencer_.rethrow_failure();
  state_ = State::idle;
  raise_interrupt();
}

MemoryBus::Answer Accelerator::send(std::span<const DramAccess> accesses, int64_t cycle) {
  const int64_t now = current_cycle();
  return {now + cycles_of(dram_.send_burst(accesses, time_of(cycle - now))) - latency_cycles_};
}

}  // namespace tilesim
