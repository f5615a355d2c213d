#include "models/vanilla/array_module.hpp"

#include <cstring>
#include <utility>

namespace tilesim {

ArrayModule::ArrayModule(const sc_core::sc_module_name& name) : sc_module(name) {
  registers.register_b_transport(this, &ArrayModule::b_transport);
  SC_METHOD(advance_and_keep_failure);
  sensitive << started_;
  dont_initialize();
}

ArrayCounters ArrayModule::take_counters() {
  if (failure_) std::rethrow_exception(failure_);
  return std::exchange(counters_, {});
}

void ArrayModule::raise_interrupt() {
  is_busy_ = false;
  interrupt_.notify();
}

void ArrayModule::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  const uint64_t index = payload.get_address() / register_bytes;
  if (payload.get_address() % register_bytes != 0 || index > job_registers_.size() ||
      payload.get_data_length() != register_bytes) {
    return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
  }
  if (payload.is_write() && is_busy_) {
    return payload.set_response_status(tlm::TLM_COMMAND_ERROR_RESPONSE);
  }
  int64_t control = is_busy_ ? 1 : 0;
  int64_t& value = index > 0 ? job_registers_.at(index - 1) : control;
  if (payload.is_read()) std::memcpy(payload.get_data_ptr(), &value, register_bytes);
  if (payload.is_write()) std::memcpy(&value, payload.get_data_ptr(), register_bytes);
  if (payload.is_write() && control == 1) {
    is_busy_ = true;
    started_.notify(delay);
  }
  payload.set_response_status(tlm::TLM_OK_RESPONSE);
}

void ArrayModule::advance_and_keep_failure() {
  // An exception must not pass through the SystemC kernel.
  try {
    advance();
  } catch (const std::exception&) {
    failure_ = std::current_exception();
  }
}

}  // namespace tilesim
