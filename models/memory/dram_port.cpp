#include "models/memory/dram_port.hpp"

#include <algorithm>
#include <limits>

#include "support/error.hpp"

namespace tilesim {

std::byte* DramPort::memory() {
  tlm::tlm_generic_payload payload;
  tlm::tlm_dmi access;
  payload.set_read();
  ensure(socket->get_direct_mem_ptr(payload, access), "DRAM grants direct access");
  return reinterpret_cast<std::byte*>(access.get_dmi_ptr());
}

std::optional<sc_core::sc_time> DramPort::transport(const DramAccess& access, const sc_core::sc_time& delay,
                                                    const BurstPart& part) {
  DramBurst burst;
  burst.access = access;
  burst.part = part;
  payload_.set_command(access.writes ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND);
  payload_.set_address(access.address);
  payload_.set_data_length(std::min<int64_t>(access.bus_bytes, std::numeric_limits<unsigned>::max()));
  payload_.set_streaming_width(payload_.get_data_length());
  payload_.set_data_ptr(reinterpret_cast<unsigned char*>(access.local.data));
  payload_.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
  payload_.set_extension(&burst);
  sc_core::sc_time arrival = delay;
  socket->b_transport(payload_, arrival);
  payload_.clear_extension(&burst);
  return payload_.is_response_ok() ? std::optional(arrival) : std::nullopt;
}

sc_core::sc_time DramPort::send_burst(std::span<const DramAccess> accesses, const sc_core::sc_time& delay) {
  sc_core::sc_time arrival = delay;
  int64_t total_bytes = 0;
  for (const DramAccess& access : accesses) total_bytes += access.bus_bytes;
  for (int64_t sent_bytes = 0; const DramAccess& access : accesses) {
    if (access.bus_bytes == 0) continue;
    arrival = transport(access, delay, {sent_bytes, sent_bytes + access.bus_bytes == total_bytes}).value();
    sent_bytes += access.bus_bytes;
  }
  return arrival;
}

}  // namespace tilesim
