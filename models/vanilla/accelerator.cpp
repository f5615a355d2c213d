#include "models/vanilla/accelerator.hpp"

#include "models/memory/clock.hpp"

namespace tilesim {

Accelerator::Accelerator(const sc_core::sc_module_name& name, const Architecture& arch, bool timing_only)
    : ArrayModule(name),
      config_(arch.array),
      buffers_(arch.array),
      dma_("dma", arch, buffers_, counters(), timing_only),
      array_("array", arch.array, buffers_, counters(), timing_only) {}

int64_t Accelerator::read_register(size_t index) {
  if (index > 0) return job_registers_.at(index - 1);
  return state_ == State::idle ? 0 : 1;
}

void Accelerator::write_register(size_t index, int64_t value) {
  if (index > 0) job_registers_.at(index - 1) = value;
  if (index == 0 && value == 1) state_ = State::starting;
}

void Accelerator::advance() {
  if (state_ == State::starting) return begin_job();
  if (state_ == State::stepping) return begin_stage();
  if (state_ == State::working) return end_stage();
  end_job();
}

void Accelerator::begin_job() {
  job_ = from_registers(job_registers_);
  std::fill(job_registers_.begin() + job_register_count, job_registers_.end(), 0);
  steps_ = step_count(job_);
  stage_ = 0;
  start_cycle_ = current_cycle();
  fold_cycles_before_ = counters().fold_cycles;
  state_ = State::stepping;
  next_trigger(time_of(config_.step_cycles));
}

void Accelerator::begin_stage() {
  loading_ = stage_ < steps_ ? std::optional(block_at(job_, stage_)) : std::nullopt;
  dma_.start(job_.work, loading_, storing_);
  array_.start(job_.work, computing_);
  state_ = State::working;
  next_trigger(dma_.done() & array_.done());
}

void Accelerator::end_stage() {
  storing_ = computing_ && finishes_sums(job_.work, *computing_) ? computing_ : std::nullopt;
  computing_ = loading_;
  if (storing_) buffers_.swap(ArrayOperand::result);
  if (computing_ && computing_->loads_input) buffers_.swap(ArrayOperand::input);
  if (computing_ && computing_->loads_filter) buffers_.swap(ArrayOperand::filter);
  ++stage_;
  state_ = computing_ || storing_ ? State::stepping : State::flushing;
  next_trigger(state_ == State::stepping ? time_of(config_.step_cycles) : dma_.time_until_stored());
}

void Accelerator::end_job() {
  counters().jobs += 1;
  counters().steps += steps_;
  counters().cycles += current_cycle() - start_cycle_;
  counters().refill_cycles +=
      counters().fold_cycles - fold_cycles_before_ - uncut_fold_cycles(config_, job_.work);
  state_ = State::idle;
  raise_interrupt();
}

}  // namespace tilesim
