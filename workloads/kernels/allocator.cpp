#include "workloads/kernels/allocator.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace tilesim {
namespace {

/// Each in turn goes into the lowest gap that holds it.
std::vector<int64_t> place_in_order(const std::vector<Allocation>& buffers,
                                    const std::vector<size_t>& order) {
  std::vector<int64_t> addresses(buffers.size());
  std::vector<size_t> placed;  // By address.
  for (const size_t index : order) {
    const Allocation& buffer = buffers[index];
    int64_t address = 0;
    if (buffer.bytes == 0) continue;
    for (const size_t other : placed) {
      if (buffers[other].last_use < buffer.first_use || buffer.last_use < buffers[other].first_use) continue;
      if (address + buffer.bytes <= addresses[other]) break;
      address = std::max(address, addresses[other] + buffers[other].bytes);
    }
    addresses[index] = address;
    const auto is_below = [&](size_t other) { return addresses[other] < address; };
    placed.insert(std::partition_point(placed.begin(), placed.end(), is_below), index);
  }
  return addresses;
}

int64_t top_of(const std::vector<Allocation>& buffers, const std::vector<int64_t>& addresses) {
  int64_t top = 0;
  for (size_t index = 0; index < buffers.size(); ++index) {
    top = std::max(top, addresses[index] + buffers[index].bytes);
  }
  return top;
}

}  // namespace

std::vector<int64_t> assign_addresses(const std::vector<Allocation>& buffers) {
  int64_t latest = 0;
  for (const Allocation& buffer : buffers) latest = std::max(latest, buffer.last_use);
  // What stays throughout goes to the bottom, where it splits no gap. The rest is placed largest first, and
  // in a second try with the buffers of a single operator last.
  const auto placed = [&](bool brief_ones_last) {
    const auto rank = [&](size_t index) {
      const Allocation& buffer = buffers[index];
      return std::tuple(buffer.first_use <= 0 && buffer.last_use == latest,
                        brief_ones_last && buffer.first_use < buffer.last_use, buffer.bytes);
    };
    std::vector<size_t> order(buffers.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) { return rank(a) > rank(b); });
    return place_in_order(buffers, order);
  };
  const std::vector<int64_t> first = placed(false);
  const std::vector<int64_t> second = placed(true);
  return top_of(buffers, second) < top_of(buffers, first) ? second : first;
}

}  // namespace tilesim
