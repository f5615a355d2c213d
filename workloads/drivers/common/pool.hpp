#pragma once

#include <array>

#include "workloads/drivers/common/emitter.hpp"

namespace tilesim {

/// A stretch is a run of neighbouring pool outputs whose windows have the same taps inside the input.
struct PoolStretch {
  int64_t first_output = 0;
  int64_t outputs = 0;
  int64_t first_tap = 0;
  int64_t taps = 0;
  int64_t divisor = 0;  ///< An average divides by the product of the two axes' divisors.

  auto operator<=>(const PoolStretch&) const = default;
};
using PoolStretches = std::vector<PoolStretch>;

/// Splits the `count` outputs from `begin` on into stretches, along the rows (axis 0) or the columns (axis
/// 1). The stretches number the outputs from zero.
PoolStretches pool_stretches(const PoolAttributes& pool, size_t axis, int64_t inputs, int64_t begin,
                             int64_t count);

/// Both views are images. Entry 0 of x's rows and columns is where the first output's window starts, even if
/// that is in the padding.
void emit_pool(VectorEmitter& emitter, const View& x, const View& y,
               const std::array<PoolStretches, 2>& stretches);

}  // namespace tilesim
