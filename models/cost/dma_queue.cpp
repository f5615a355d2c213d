#include "models/cost/dma_queue.hpp"

#include <algorithm>

#include "support/arithmetic.hpp"

namespace tilesim {

DmaQueue::DmaQueue(const Architecture& arch) : arch_(arch), engines_free_(arch.tiles.dma_engines) {}

DmaQueue::Completion DmaQueue::start(int64_t cycle, const DramTraffic& traffic, int64_t port_cycles,
                                     const Serve& serve) {
  int64_t& engine_free = *std::min_element(engines_free_.begin(), engines_free_.end());
  // The tiles agree that all have reached the transfer as they do at a barrier, but without waiting.
  const int64_t begin = std::max(cycle + arch_.exchange.sync_cycles, engine_free);
  const size_t direction = traffic.written_bytes > 0 ? 1 : 0;
  const auto reserve = [](int64_t& free, int64_t from, int64_t cycles) {
    return free = add_cycles(std::max(free, from), cycles);
  };
  const int64_t latency = arch_.exchange.latency_cycles;
  const int64_t on_ports = reserve(ports_free_.at(direction), begin, port_cycles - latency) + latency;
  const LinkTime link = tiles_link_time(arch_, traffic);
  const int64_t request = begin + link.start_cycles;
  const int64_t in_memory =
      std::max(reserve(link_free_.at(direction), request, link.streaming_cycles), serve(request));
  engine_free = std::max(on_ports, in_memory);
  return {engine_free, in_memory >= on_ports ? Activity::memory : Activity::exchange};
}

}  // namespace tilesim
