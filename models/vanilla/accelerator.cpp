#include "models/vanilla/accelerator.hpp"

#include <cstring>
#include <utility>
#include "models/memory/clock.hpp"

namespace tilesim {

Accelerator::Accelerator(const sc_core::sc_module_name& name, const Architecture& arch, bool timing_only)
    : sc_module(name),
      config_(arch.array),
      buffers_(arch.array),
      dma_("dma", arch, buffers_, counters_, timing_only),
      array_("array", arch.array, buffers_, counters_, timing_only) {
  registers.register_b_transport(this, &Accelerator::b_transport);
  SC_METHOD(advance);
  sensitive << started_;
  dont_initialize();
}

ArrayCounters Accelerator::take_counters() {
  if (failure_) std::rethrow_exception(failure_);
  return std::exchange(counters_, {});
}

void Accelerator::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  const uint64_t address = payload.get_address();
  const bool exists = address % register_bytes == 0 && address < first_job_register + sizeof job_registers_;
  if (!exists || payload.get_data_length() != register_bytes) {
    return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
  }
  if (payload.is_write() && state_ != State::idle) {
    return payload.set_response_status(tlm::TLM_COMMAND_ERROR_RESPONSE);
  }
  int64_t control = state_ == State::idle ? 0 : 1;
  int64_t& value = address == control_register
                       ? control
                       : job_registers_.at((address - first_job_register) / register_bytes);
  if (payload.is_read()) std::memcpy(payload.get_data_ptr(), &value, register_bytes);
  if (payload.is_write()) std::memcpy(&value, payload.get_data_ptr(), register_bytes);
  if (state_ == State::idle && control == 1) {
    state_ = State::starting;
    started_.notify(delay);
  }
  payload.set_response_status(tlm::TLM_OK_RESPONSE);
}

void Accelerator::advance() {
  // An exception must not pass through the kernel.
  try {
    if (state_ == State::starting) return begin_job();
    if (state_ == State::stepping) return begin_phase();
    if (state_ == State::working) return end_phase();
    end_job();
  } catch (const std::exception&) {
    failure_ = std::current_exception();
  }
}

void Accelerator::begin_job() {
  job_ = from_registers(job_registers_);
  steps_ = step_count(job_);
  phase_ = 0;
  start_cycle_ = current_cycle();
  fold_cycles_before_ = counters_.fold_cycles;
  state_ = State::stepping;
  next_trigger(time_of(config_.step_cycles));
}

void Accelerator::begin_phase() {
  loading_ = phase_ < steps_ ? std::optional(block_at(job_, phase_)) : std::nullopt;
  dma_.start(job_.work, loading_, storing_);
  array_.start(job_.work, computing_);
  state_ = State::working;
  next_trigger(dma_.done() & array_.done());
}

void Accelerator::end_phase() {
  storing_ = computing_ && finishes_sums(job_.work, *computing_) ? computing_ : std::nullopt;
  computing_ = loading_;
  if (storing_) buffers_.swap(ArrayOperand::result);
  if (computing_ && computing_->loads_input) buffers_.swap(ArrayOperand::input);
  if (computing_ && computing_->loads_filter) buffers_.swap(ArrayOperand::filter);
  ++phase_;
  state_ = computing_ || storing_ ? State::stepping : State::flushing;
  next_trigger(state_ == State::stepping ? time_of(config_.step_cycles) : dma_.time_until_stored());
}

void Accelerator::end_job() {
  counters_.jobs += 1;
  counters_.steps += steps_;
  counters_.cycles += current_cycle() - start_cycle_;
  counters_.refill_cycles +=
      counters_.fold_cycles - fold_cycles_before_ - uncut_fold_cycles(config_, job_.work);
  state_ = State::idle;
  interrupt_.notify();
}

}  // namespace tilesim
