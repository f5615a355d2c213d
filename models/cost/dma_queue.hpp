#pragma once

#include <array>
#include <functional>
#include <vector>

#include "models/cost/breakdown.hpp"
#include "models/cost/dram_cost.hpp"
#include "models/network/link_queue.hpp"

namespace tilesim {

/// Works out when the DMA engines' transfers end. Each transfer in turn reserves an engine, its direction of
/// the tiles' DMA ports and of the host link, the network's links, and DRAM. The planner and the module both
/// use this class.
class DmaQueue {
 public:
  struct Completion {
    int64_t begin_cycle = 0;
    int64_t cycle = 0;
    Activity bound = Activity::memory;  ///< It is `exchange` if the network was slower than DRAM.
  };

  /// DRAM gets a request in one cycle, and this returns the cycle in which its last byte arrives.
  using Serve = std::function<int64_t(int64_t request_cycle)>;

  DmaQueue(const Architecture& arch, LinkQueue& links);

  /// Starts a transfer that the last tile reached in `cycle`. One between tiles has no traffic.
  Completion start(int64_t cycle, const DramTraffic& traffic, const ExchangeCost& cost, const Serve& serve);

 private:
  const Architecture& arch_;
  LinkQueue& links_;
  std::vector<int64_t> engines_free_;
  // The first entry of the next two is for loads, and the second for stores.
  std::array<int64_t, 2> ports_free_{};
  std::array<int64_t, 2> link_free_{};
};

}  // namespace tilesim
