#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>

#include "workloads/graph/graph.hpp"
#include "workloads/reference/error_measures.hpp"

namespace tilesim {

/// How a float tensor's values lie in its format's range. Those of an MX format are taken relative to their
/// blocks' scales, and its range is the elements'.
struct RangeUse {
  const Format* format = nullptr;
  ErrorMeasures rounding;
  /// How many values have their leading bit there, before they are rounded.
  std::map<int, int64_t> exponents;
  int64_t zeros = 0;
  std::optional<double> headroom_bits;  ///< From the largest value up to the format's. None if all are zero.
  // Only where one log2 scale serves the whole tensor.
  std::optional<int64_t> log2_scale;
  std::optional<int64_t> best_log2_scale;

  const Format& element_format() const { return format->is_microscaled() ? *format->element : *format; }
};

/// `unrounded` is what the tensor stands for, with `log2_scale` applied already.
RangeUse range_use_of(const Tensor& tensor, std::span<const double> unrounded,
                      std::optional<int64_t> log2_scale);

/// Of a tensor that holds this value, which may be quantized. An MX tensor saturates and underflows within
/// each block's range.
ErrorMeasures error_of(const Value& value, const Tensor& tensor, std::span<const double> reference);

}  // namespace tilesim
