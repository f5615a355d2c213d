#include "models/network/link_queue.hpp"

#include <algorithm>

#include "support/arithmetic.hpp"

namespace tilesim {

int64_t LinkQueue::add(int64_t cycle, const LinkUse& use) {
  if (use.link >= std::ssize(free_cycles_)) free_cycles_.resize(use.link + 1);
  const int64_t backlog = std::max<int64_t>(free_cycles_[use.link] - cycle, 0);
  free_cycles_[use.link] = add_cycles(cycle + backlog, use.cycles);
  return backlog;
}

int64_t LinkQueue::reserve(int64_t begin, const ExchangeCost& cost) {
  int64_t cycles = 0;
  for (const LinkUse& use : cost.links) cycles = std::max(cycles, use.cycles + add(begin, use));
  return begin + cycles;
}

int64_t LinkQueue::run_exchange(int64_t begin, const ExchangeCost& cost) {
  int64_t cycles = cost.port_cycles;
  for (const LinkUse& use : cost.links) {
    cycles = std::max(cycles, use.cycles + std::min(add(begin, use), use.cycles));
  }
  return add_cycles(begin, cycles + cost.latency_cycles);
}

}  // namespace tilesim
