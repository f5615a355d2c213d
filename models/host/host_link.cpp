#include "models/host/host_link.hpp"

#include <algorithm>

#include "models/memory/clock.hpp"

namespace tilesim {

HostLink::HostLink(const sc_core::sc_module_name& name, const Architecture& arch)
    : sc_module(name), arch_(arch) {
  SC_THREAD(run);
}

Memories HostLink::dram() {
  tlm::tlm_generic_payload payload;
  tlm::tlm_dmi access;
  payload.set_read();
  ensure(dram_socket->get_direct_mem_ptr(payload, access), "DRAM grants direct access");
  return {reinterpret_cast<std::byte*>(access.get_dmi_ptr())};
}

void HostLink::start(const DramTraffic& traffic) {
  traffic_ = traffic;
  started_.notify(sc_core::SC_ZERO_TIME);
}

void HostLink::run() {
  while (true) {
    wait(started_);
    const double gather_ns = static_cast<double>(traffic_.runs) * arch_.host.gather_ns;
    wait(time_of(arch_.cycles_of_ns(gather_ns + arch_.host_link.latency_ns)));
    const int64_t busier_direction = std::max(traffic_.read_bytes, traffic_.written_bytes);
    wait(std::max(time_of(streaming_cycles(arch_, arch_.host_link, busier_direction)),
                  book_dram(traffic_.read_bytes + traffic_.written_bytes)));
    finished_.notify();
  }
}

sc_core::sc_time HostLink::book_dram(int64_t bytes) {
  constexpr int64_t longest_transaction = int64_t{1} << 30;
  sc_core::sc_time delay;
  for (; bytes > 0; bytes -= longest_transaction) {
    tlm::tlm_generic_payload payload;
    payload.set_command(tlm::TLM_IGNORE_COMMAND);
    payload.set_data_length(std::min(bytes, longest_transaction));
    delay = sc_core::SC_ZERO_TIME;
    dram_socket->b_transport(payload, delay);
    ensure(payload.is_response_ok(), "DRAM takes the link's transactions");
  }
  return delay;
}

}  // namespace tilesim
