#include "models/memory/dram.hpp"

#include <algorithm>
#include <cstring>

#include "models/cost/dram_cost.hpp"
#include "models/memory/clock.hpp"
#include "models/memory/dram_port.hpp"

namespace tilesim {

namespace {

bool is_within(const tlm::tlm_generic_payload& payload, const DramBurst* burst, int64_t size) {
  if (payload.get_address() >= static_cast<uint64_t>(size)) return false;
  if (burst == nullptr) return payload.get_data_length() <= size - payload.get_address();
  if (burst->access.descriptor == nullptr) return true;
  const ByteRange range =
      reach_of(*burst->access.descriptor, payload.is_read() ? Side::source : Side::destination).bytes();
  return range.begin >= 0 && range.end <= size;
}

void move_data(const tlm::tlm_generic_payload& payload, const DramBurst* burst, std::byte* dram) {
  auto* data = reinterpret_cast<std::byte*>(payload.get_data_ptr());
  if (burst == nullptr) {
    std::byte* stored = dram + payload.get_address();
    std::memcpy(payload.is_read() ? data : stored, payload.is_read() ? stored : data,
                payload.get_data_length());
  } else if (burst->access.descriptor != nullptr) {
    const Memories local{data, burst->access.local.tile_bytes};
    deliver(*burst->access.descriptor, payload.is_read() ? Memories{dram} : local,
            payload.is_read() ? local : Memories{dram});
  }
}

}  // namespace

Dram::Dram(const sc_core::sc_module_name& name, const Architecture& arch) : sc_module(name), arch_(arch) {
  socket.register_b_transport(this, &Dram::b_transport);
  socket.register_get_direct_mem_ptr(this, &Dram::get_direct_mem_ptr);
}

void Dram::b_transport(int /*initiator*/, tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  const DramBurst* burst = payload.get_extension<DramBurst>();
  if (!payload.is_read() && !payload.is_write()) {
    return payload.set_response_status(tlm::TLM_COMMAND_ERROR_RESPONSE);
  }
  if (payload.get_byte_enable_ptr() != nullptr) {
    return payload.set_response_status(tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);
  }
  if (payload.get_streaming_width() < payload.get_data_length()) {
    return payload.set_response_status(tlm::TLM_BURST_ERROR_RESPONSE);
  }
  if (!is_within(payload, burst, size())) return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
  move_data(payload, burst, contents());
  const int64_t cycles = burst != nullptr
                             ? added_streaming_cycles(arch_, burst->part, burst->access.bus_bytes)
                             : streaming_cycles(arch_, payload.get_data_length());
  const sc_core::sc_time& now = sc_core::sc_time_stamp();
  busy_until_ = std::max(busy_until_, now + delay) + time_of(cycles);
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
