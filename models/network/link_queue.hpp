#pragma once

#include <vector>

#include "models/network/network.hpp"

namespace tilesim {

/// Keeps track of the work that each link has yet to do, so that a transfer in flight delays others only on
/// the links that they share. The planner and the engines both use this class.
class LinkQueue {
 public:
  /// A transfer of the DMA waits for its turn on each link. Returns the cycle in which its last link is done.
  int64_t reserve(int64_t begin, const ExchangeCost& cost);
  /// An exchange gets half of a link that has other work. Returns the cycle in which it ends, with latency.
  int64_t run_exchange(int64_t begin, const ExchangeCost& cost);

 private:
  /// Adds to a link's work, and returns how much of that was left in the cycle.
  int64_t add(int64_t cycle, const LinkUse& use);

  std::vector<int64_t> free_cycles_;
};

}  // namespace tilesim
