#include "models/cost/dma_queue.hpp"

#include <algorithm>

#include "support/arithmetic.hpp"

namespace tilesim {

DmaQueue::DmaQueue(const Architecture& arch, LinkQueue& links)
    : arch_(arch), links_(links), engines_free_(arch.tiles.dma_engines) {}

DmaQueue::Completion DmaQueue::start(int64_t cycle, const DramTraffic& traffic, const ExchangeCost& cost,
                                     const Serve& serve) {
  int64_t& engine_free = *std::min_element(engines_free_.begin(), engines_free_.end());
  // The tiles agree that all have reached the transfer as they do at a barrier, but without waiting.
  const int64_t begin = std::max(cycle + arch_.exchange.sync_cycles, engine_free);
  const auto reserve = [](int64_t& free, int64_t from, int64_t cycles) {
    return free = add_cycles(std::max(free, from), cycles);
  };
  int64_t sent = links_.reserve(begin, cost);
  if (traffic.written_bytes == 0) sent = std::max(sent, reserve(ports_free_[0], begin, cost.port_cycles));
  if (traffic.read_bytes == 0) sent = std::max(sent, reserve(ports_free_[1], begin, cost.port_cycles));
  const int64_t on_network = sent + cost.latency_cycles;
  int64_t in_memory = 0;
  if (traffic.runs > 0) {
    const LinkTime link = tiles_link_time(arch_, traffic);
    const int64_t request = begin + link.start_cycles;
    in_memory =
        std::max(reserve(link_free_.at(traffic.written_bytes > 0 ? 1 : 0), request, link.streaming_cycles),
                 serve(request)) +
        cost.dram_path_cycles;
  }
  engine_free = std::max(on_network, in_memory);
  return {begin, engine_free, in_memory >= on_network ? Activity::memory : Activity::exchange};
}

}  // namespace tilesim
