#include "models/memory/dram.hpp"

#include <algorithm>

#include "models/cost/exchange_cost.hpp"
#include "models/memory/clock.hpp"

namespace tilesim {

Dram::Dram(const sc_core::sc_module_name& name, const Architecture& arch) : sc_module(name), arch_(arch) {
  socket.register_b_transport(this, &Dram::b_transport);
  socket.register_get_direct_mem_ptr(this, &Dram::get_direct_mem_ptr);
}

void Dram::b_transport(int /*initiator*/, tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  // Scattered bytes go through the direct pointer; a transaction books the time that they take.
  if (payload.get_command() != tlm::TLM_IGNORE_COMMAND) {
    payload.set_response_status(tlm::TLM_COMMAND_ERROR_RESPONSE);
    return;
  }
  const sc_core::sc_time& now = sc_core::sc_time_stamp();
  // The address is the place in a burst, whose time is rounded up once, however many transactions it has.
  const auto before = static_cast<int64_t>(payload.get_address());
  busy_until_ = std::max(busy_until_, now + delay) +
                time_of(added_streaming_cycles(arch_, before, payload.get_data_length()));
  delay = busy_until_ - now + time_of(arch_.dram_latency_cycles());
  payload.set_response_status(tlm::TLM_OK_RESPONSE);
}

// NOLINTNEXTLINE(readability-make-member-function-const): the socket takes no const callback.
bool Dram::get_direct_mem_ptr(int /*initiator*/, tlm::tlm_generic_payload& /*payload*/,
                              tlm::tlm_dmi& access) {
  access.set_dmi_ptr(reinterpret_cast<unsigned char*>(contents()));
  access.set_start_address(0);
  access.set_end_address(size() - 1);
  access.allow_read_write();
  return size() > 0;
}

}  // namespace tilesim
