#include "models/cost/dram_cost.hpp"

#include <algorithm>

#include "models/network/port_loads.hpp"
#include "support/arithmetic.hpp"

namespace tilesim {

DramTraffic dram_traffic(std::span<const Transfer* const> transfers) {
  DramTraffic traffic;
  for (const Transfer* transfer : transfers) {
    for (const Side side : {Side::source, Side::destination}) {
      if (!transfer->is_in_dram(side)) continue;
      // DRAM counts as a single port, so its side has exactly one PortLoad.
      int64_t& bytes = side == Side::source ? traffic.read_bytes : traffic.written_bytes;
      bytes +=
          port_loads(transfer->descriptor, side, [](int64_t run_bytes) { return run_bytes; }).front().weight;
      traffic.runs += port_loads(transfer->descriptor, side, [](int64_t) { return 1; }).front().weight;
    }
  }
  return traffic;
}

int64_t link_start_cycles(const Architecture& arch, const DramTraffic& traffic) {
  return arch.cycles_of_ns(real(traffic.runs) * arch.host.gather_ns + arch.host_link.latency_ns);
}

int64_t link_cycles(const Architecture& arch, const DramTraffic& traffic) {
  if (traffic.runs == 0) return 0;
  const int64_t in_dram = streaming_cycles(arch, arch.dram, traffic.read_bytes + traffic.written_bytes) +
                          arch.dram_latency_cycles();
  return link_start_cycles(arch, traffic) +
         std::max(streaming_cycles(arch, arch.host_link, std::max(traffic.read_bytes, traffic.written_bytes)),
                  in_dram);
}

int64_t streaming_cycles(const Architecture& arch, const ChannelConfig& channel, int64_t bytes) {
  return arch.cycles_of_ns(static_cast<double>(bytes) / channel.gb_per_s);
}

}  // namespace tilesim
