#pragma once

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// A file may give at most this much as a stride, a dilation, a padding or a pool's size.
inline constexpr int64_t largest_window_attribute = 1 << 16;
inline constexpr int64_t most_groups = 1 << 22;

/// Returns the output rows (axis 0) or columns of a convolution or a pool, and makes 'same' padding explicit.
int64_t output_size(const Operator& op, WindowAttributes& window, bool same_padding, bool transposed,
                    size_t axis, int64_t size, int64_t kernel);

int64_t pool_output_size(const Operator& op, PoolAttributes& pool, size_t axis, int64_t size);

/// Returns how many input positions a window spans from its first tap to its last.
inline int64_t reach_of(const WindowAttributes& window, int64_t kernel) {
  return (kernel - 1) * window.dilation + 1;
}

struct Taps {
  int64_t first = 0;
  int64_t count = 0;

  bool operator==(const Taps&) const = default;
};

/// Returns the taps of an output's window that fall on input indices in [begin, end).
Taps taps_within(const WindowAttributes& window, int64_t kernel, int64_t output, int64_t begin, int64_t end);

}  // namespace tilesim
