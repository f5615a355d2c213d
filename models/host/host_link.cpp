#include "models/host/host_link.hpp"

#include <algorithm>

#include "models/memory/clock.hpp"

namespace tilesim {

HostLink::HostLink(const sc_core::sc_module_name& name, const Architecture& arch)
    : sc_module(name), arch_(arch) {
  SC_THREAD(run);
}

void HostLink::start(const DramTraffic& traffic) {
  traffic_ = traffic;
  total_.read_bytes += traffic.read_bytes;
  total_.written_bytes += traffic.written_bytes;
  started_.notify(sc_core::SC_ZERO_TIME);
}

void HostLink::run() {
  while (true) {
    wait(started_);
    wait(time_of(link_start_cycles(arch_, traffic_)));
    const int64_t busier_direction = std::max(traffic_.read_bytes, traffic_.written_bytes);
    wait(std::max(time_of(streaming_cycles(arch_, arch_.host_link, busier_direction)),
                  dram.book(traffic_.read_bytes + traffic_.written_bytes)));
    finished_.notify();
  }
}

}  // namespace tilesim
