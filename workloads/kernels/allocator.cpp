#include "workloads/kernels/allocator.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "isa/numerics/tensor.hpp"
#include "isa/strided.hpp"
#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

/// A set of bytes is kept as ranges that neither overlap nor touch.
class ByteSet {
 public:
  void add(int64_t begin, int64_t end) {
    const auto first = first_ending_after(begin - 1);
    auto last = first;
    while (last != ranges_.end() && last->begin <= end) ++last;
    if (first == last) {
      ranges_.insert(first, {begin, end});
      return;
    }
    *first = {std::min(begin, first->begin), std::max(end, std::prev(last)->end)};
    ranges_.erase(first + 1, last);
  }

  /// Returns the lowest address, from `address` on, at which a gap of `bytes` bytes starts.
  int64_t first_gap(int64_t address, int64_t bytes) {
    auto range = first_ending_after(address);
    for (; range != ranges_.end() && range->begin < address + bytes; ++range) address = range->end;
    return address;
  }

 private:
  std::vector<ByteRange>::iterator first_ending_after(int64_t address) {
    return std::partition_point(ranges_.begin(), ranges_.end(),
                                [&](const ByteRange& range) { return range.end <= address; });
  }

  std::vector<ByteRange> ranges_;  ///< The ranges ascend.
};

/// The arena is a segment tree over time. A buffer is compared with a few sets of bytes instead of with every
/// other buffer, which keeps the cost close to linear in the size of the graph.
class Arena {
 public:
  Arena(int64_t earliest, int64_t latest) : root_{1, earliest, latest}, nodes_(4 * (latest - earliest + 1)) {}

  int64_t place(const Allocation& buffer) {
    if (buffer.bytes == 0) return 0;
    touched_.clear();
    find_touched(root_, buffer);
    int64_t address = 0;
    for (int64_t before = -1; before != address;) {
      before = address;
      for (const auto& [node, is_covered] : touched_) {
        address = (is_covered ? node->ever : node->throughout).first_gap(address, buffer.bytes);
      }
    }
    const int64_t end = checked_add(address, buffer.bytes);
    for (const auto& [node, is_covered] : touched_) {
      node->ever.add(address, end);
      if (is_covered) node->throughout.add(address, end);
    }
    return address;
  }

 private:
  struct Node {
    ByteSet throughout;  ///< These bytes hold buffers that span the node's period, but not its parent's.
    ByteSet ever;        ///< These bytes hold buffers of this node or of any node below it.
  };

  struct Period {
    size_t node;
    int64_t first;
    int64_t last;
  };

  void find_touched(const Period& period, const Allocation& buffer) {
    if (period.last < buffer.first_use || buffer.last_use < period.first) return;
    const bool is_covered = buffer.first_use <= period.first && period.last <= buffer.last_use;
    touched_.emplace_back(&nodes_[period.node], is_covered);
    if (is_covered) return;
    const int64_t middle = std::midpoint(period.first, period.last);
    find_touched({2 * period.node, period.first, middle}, buffer);
    find_touched({2 * period.node + 1, middle + 1, period.last}, buffer);
  }

  Period root_;
  std::vector<Node> nodes_;
  std::vector<std::pair<Node*, bool>>
      touched_;  ///< The flag says that the buffer lives through the node's whole period.
};

/// Places the buffers in this order. While that takes more than the `least_bytes` that are live at once, it
/// tries again with the highest buffers first.
std::vector<int64_t> with_fewer_gaps(const std::vector<Allocation>& buffers, std::vector<size_t> order,
                                     int64_t least_bytes) {
  constexpr int most_rounds = 12;
  std::vector<int64_t> addresses = assign_in_order(buffers, order);
  std::vector<int64_t> best = addresses;
  for (int round = 0; round < most_rounds && top_of(buffers, best) > least_bytes + least_bytes / 128;
       ++round) {
    const int64_t too_high = std::midpoint(least_bytes, top_of(buffers, best));
    std::stable_partition(order.begin(), order.end(),
                          [&](size_t index) { return addresses[index] + buffers[index].bytes > too_high; });
    addresses = assign_in_order(buffers, order);
    if (top_of(buffers, addresses) < top_of(buffers, best)) best = addresses;
  }
  return best;
}

}  // namespace

std::vector<int64_t> live_bytes_by_time(const std::vector<Allocation>& buffers) {
  // Each entry holds the change from the previous one, until the prefix sum below.
  std::vector<int64_t> bytes(1);
  for (const Allocation& buffer : buffers) {
    bytes.resize(std::max<size_t>(bytes.size(), buffer.last_use + 2));
    int64_t& at_start = bytes[std::max<int64_t>(buffer.first_use, 0)];
    at_start = checked_add(at_start, buffer.bytes);
    bytes[buffer.last_use + 1] -= buffer.bytes;
  }
  std::partial_sum(bytes.begin(), bytes.end(), bytes.begin(), checked_add);
  return bytes;
}

int64_t top_of(const std::vector<Allocation>& buffers, const std::vector<int64_t>& addresses) {
  int64_t top = 0;
  for (size_t index = 0; index < buffers.size(); ++index) {
    top = std::max(top, addresses[index] + buffers[index].bytes);
  }
  return top;
}

std::vector<int64_t> assign_in_order(const std::vector<Allocation>& buffers,
                                     const std::vector<size_t>& order) {
  int64_t earliest = 0;
  int64_t latest = 0;
  for (const Allocation& buffer : buffers) {
    earliest = std::min(earliest, buffer.first_use);
    latest = std::max(latest, buffer.last_use);
  }
  Arena arena(earliest, latest);
  std::vector<int64_t> addresses(buffers.size());
  for (const size_t index : order) addresses[index] = arena.place(buffers[index]);
  return addresses;
}

std::vector<int64_t> assign_addresses(const std::vector<Allocation>& buffers) {
  int64_t latest = 0;
  for (const Allocation& buffer : buffers) latest = std::max(latest, buffer.last_use);
  const std::vector<int64_t> live_bytes = live_bytes_by_time(buffers);
  const int64_t least_bytes = *std::max_element(live_bytes.begin(), live_bytes.end());
  // Buffers that are always live go to the bottom, where they split no gap. The rest are placed largest
  // first. A second try places the buffers that are live for a single operator last.
  const auto placed = [&](bool brief_ones_last) {
    const auto rank = [&](size_t index) {
      const Allocation& buffer = buffers[index];
      return std::tuple(buffer.first_use <= 0 && buffer.last_use == latest,
                        brief_ones_last && buffer.first_use < buffer.last_use, buffer.bytes);
    };
    std::vector<size_t> order = first_axes(buffers.size());
    std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) { return rank(a) > rank(b); });
    return with_fewer_gaps(buffers, std::move(order), least_bytes);
  };
  std::vector<int64_t> first = placed(false);
  if (top_of(buffers, first) == least_bytes) return first;
  const std::vector<int64_t> second = placed(true);
  return top_of(buffers, second) < top_of(buffers, first) ? second : first;
}

}  // namespace tilesim
