#pragma once

#include <cstdint>

#include "isa/encoding.hpp"
#include "isa/numerics/format.hpp"
#include "isa/strided.hpp"
#include "support/arithmetic.hpp"

namespace tilesim {

/// Returns the format in which a convolution sums the products of such operands.
inline const Format& wide_sums(const Format& operands) {
  return operands.is_float() ? formats::float32 : formats::int32;
}

/// Describes one axis of a convolution. Tap t of output o reads input o * stride + t * dilation - padding.
struct Slide {
  int64_t inputs = 1;
  int64_t outputs = 1;
  int64_t taps = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t padding = 0;

  bool operator==(const Slide&) const = default;
};

/// Convolves tensors in DRAM, as one matrix product [M, K] x [K, N] for each group. M runs over the batch and
/// the output's rows and columns, K over the channels and the kernel's rows and columns, and N over the
/// filters. Each result is summed along K in that order, from zero, either in float32 with every product
/// rounded or in int32. Scales that are applied on promotion have another order, which array_steps.hpp gives.
struct Convolve {
  int64_t groups = 1;
  int64_t batch = 1;
  int64_t channels = 1;  ///< `channels` and `n` count the input channels and the filters of one group.
  int64_t n = 1;
  Slide rows;
  Slide columns;
  Typed input;                   ///< The axes are [group, image, channel, pixel of the image].
  Typed filter;                  ///< The axes are [group, N, K].
  Typed result;                  ///< The axes are [group, image, N, pixel of the image].
  int64_t input_zero_point = 0;  ///< This is subtracted from every int8 input. Padding is zero after that.
  Log2Scale scale;               ///< The scale multiplies a float sum as it is rounded for the result.

  /// An encoded operand is multiplied in the format above. Its channels count bytes if it is packed. The
  /// tables' axes are [group, image, block, pixel] and [group, N, block, tap].
  Encoding input_encoding;
  Encoding filter_encoding;

  bool is_encoded() const { return input_encoding.is_used() || filter_encoding.is_used(); }
  bool promotes_with_scales() const {
    return is_promoted_with_scales(*input.format, input_encoding) ||
           is_promoted_with_scales(*filter.format, filter_encoding);
  }
  const Format& sums_format() const {
    return promotes_with_scales() ? formats::float32 : wide_sums(*input.format);
  }
  int64_t taps() const { return rows.taps * columns.taps; }
  int64_t k() const { return channels * taps(); }
  int64_t image_inputs() const { return rows.inputs * columns.inputs; }
  int64_t image_outputs() const { return rows.outputs * columns.outputs; }
  int64_t m() const { return batch * image_outputs(); }
  bool operator==(const Convolve&) const = default;
};

inline Shape result_shape(const Convolve& work) {
  return {work.groups, work.batch, work.n, checked_multiply(work.rows.outputs, work.columns.outputs)};
}

inline constexpr int64_t sum_bytes = 4;

}  // namespace tilesim
