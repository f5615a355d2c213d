#include "models/memory/dram_port.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace tilesim {

std::byte* DramPort::memory() {
  tlm::tlm_generic_payload payload;
  tlm::tlm_dmi access;
  payload.set_read();
  ensure(socket->get_direct_mem_ptr(payload, access), "DRAM grants direct access");
  return reinterpret_cast<std::byte*>(access.get_dmi_ptr());
}

sc_core::sc_time DramPort::book(int64_t bytes, const sc_core::sc_time& delay, int64_t before) {
  constexpr int64_t longest_transaction = int64_t{1} << 30;
  sc_core::sc_time arrival = delay;
  for (; bytes > 0; bytes -= longest_transaction) {
    tlm::tlm_generic_payload payload;
    payload.set_command(tlm::TLM_IGNORE_COMMAND);
    payload.set_address(before);
    payload.set_data_length(std::min(bytes, longest_transaction));
    arrival = delay;
    socket->b_transport(payload, arrival);
    ensure(payload.is_response_ok(), "DRAM takes the transaction");
  }
  return arrival;
}

}  // namespace tilesim
