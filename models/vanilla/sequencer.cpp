#include "models/vanilla/sequencer.hpp"

#include <algorithm>
#include <utility>

#include "support/float_environment.hpp"

namespace tilesim {

Sequencer::Sequencer(const sc_core::sc_module_name& name, const Architecture& arch, const Clock& clock,
                     MemoryBus& bus, ArrayCounters& counters)
    : sc_module(name),
      config_(arch.array),
      clock_(clock),
      counters_(counters),
      buffers_(arch.array),
      dma_("dma", arch, clock, bus, buffers_, counters),
      array_("array", arch.array, clock, buffers_, counters) {
  SC_METHOD(advance_and_keep_failure);
  sensitive << started_;
  dont_initialize();
  process_ = sc_core::sc_get_current_process_handle();
}

void Sequencer::start(ArrayJob job) {
  job_ = std::move(job);
  failure_ = nullptr;
  state_ = State::starting;
  started_.notify();
}

void Sequencer::cancel() {
  dma_.cancel();
  array_.cancel();
  // Resetting the process makes it forget the time or the events that it waits for.
  if (std::exchange(state_, State::idle) != State::idle) process_.reset();
}

void Sequencer::rethrow_failure() const {
  if (failure_) std::rethrow_exception(failure_);
}

void Sequencer::advance_and_keep_failure() {
  // An exception must not pass through the SystemC kernel.
  try {
    advance();
  } catch (const std::exception&) {
    failure_ = std::current_exception();
    state_ = State::idle;
    cancel();
    done_.notify();
  }
}

void Sequencer::advance() {
  switch (state_) {
    case State::idle:
      return;
    case State::starting:
      return begin_job();
    case State::stepping:
      return begin_stage();
    case State::working:
      return end_stage();
    case State::flushing:
      return end_job();
  }
}

void Sequencer::wait_in(State state, int64_t cycle) {
  state_ = state;
  cycle_ = cycle;
  next_trigger(clock_.until(cycle));
}

void Sequencer::begin_job() {
  steps_ = step_count(job_);
  stage_ = 0;
  computing_ = storing_ = std::nullopt;
  start_cycle_ = clock_.next_cycle();
  fold_cycles_before_ = counters_.fold_cycles;
  wait_in(State::stepping, add_cycles(start_cycle_, config_.step_cycles));
}

void Sequencer::begin_stage() {
  const DefaultFloatEnvironment environment;
  loading_ = stage_ < steps_ ? std::optional(block_at(job_, stage_)) : std::nullopt;
  dma_.start(job_, loading_, storing_, cycle_);
  array_.start(job_, computing_, cycle_);
  state_ = State::working;
  next_trigger(dma_.done() & array_.done());
}

void Sequencer::end_stage() {
  storing_ = computing_ && finishes_sums(job_.work, *computing_) ? computing_ : std::nullopt;
  computing_ = loading_;
  if (storing_) buffers_.swap(ArrayOperand::result);
  if (computing_ && computing_->loads_input) buffers_.swap(ArrayOperand::input);
  if (computing_ && computing_->loads_filter) buffers_.swap(ArrayOperand::filter);
  ++stage_;
  const int64_t end_cycle = std::max(dma_.done_cycle(), array_.done_cycle());
  if ((computing_ || storing_) && !dma_.had_bus_error()) {
    return wait_in(State::stepping, add_cycles(end_cycle, config_.step_cycles));
  }
  wait_in(State::flushing, std::max(end_cycle, dma_.stored_cycle()));
}

void Sequencer::end_job() {
  counters_.jobs += 1;
  counters_.steps += steps_;
  counters_.cycles += cycle_ - start_cycle_;
  counters_.refill_cycles += counters_.fold_cycles - fold_cycles_before_ - uncut_fold_cycles(config_, job_);
  state_ = State::idle;
  done_.notify();
}

}  // namespace tilesim
