#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>

#include "workloads/graph/graph.hpp"
#include "workloads/reference/error_measures.hpp"

namespace tilesim {

/// Describes how a float tensor's values use its format's range. In a scaled format, values are taken
/// relative to their blocks' scales, and the range is that of the element format.
struct RangeUse {
  const Format* format = nullptr;
  ErrorMeasures rounding;
  /// The values are counted by the exponent of their leading bit, before rounding.
  std::map<int, int64_t> exponents;
  int64_t zeros = 0;
  /// The headroom runs from the largest value to the format's largest. A tensor of zeros has none.
  std::optional<double> headroom_bits;
  // The next two are set only if one log2 scale serves the whole tensor.
  std::optional<int64_t> log2_scale;
  std::optional<int64_t> best_log2_scale;

  const Format& element_format() const { return format->element(); }
};

/// `unrounded` holds the tensor's values before rounding, with `log2_scale` already applied.
RangeUse range_use_of(const Tensor& tensor, std::span<const double> unrounded,
                      std::optional<int64_t> log2_scale);

/// Measures the error of a tensor that holds this value, which may be quantized. For a scaled tensor,
/// saturation and underflow are judged against each block's range.
ErrorMeasures error_of(const Value& value, const Tensor& tensor, std::span<const double> reference);

}  // namespace tilesim
