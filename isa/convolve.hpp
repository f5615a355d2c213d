#pragma once

#include <cstdint>

#include "isa/numerics/format.hpp"
#include "isa/operands.hpp"

namespace tilesim {

/// A convolution along its rows, or along its columns. Output o takes tap t from input o * stride + t *
/// dilation - padding.
struct Slide {
  int64_t inputs = 1;
  int64_t outputs = 1;
  int64_t taps = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t padding = 0;
};

/// A convolution in DRAM, seen as a matrix product for each group: [pixels, terms] x [terms, filters]. Pixels
/// count through the batch, the rows and the columns; terms through the channels, the kernel's rows and its
/// columns. Each result sums its terms in that order, from zero, in float32 with every product rounded, or in
/// int32.
struct Convolve {
  int64_t groups = 1;
  int64_t batch = 1;
  int64_t channels = 1;  ///< Of one group, as are the filters.
  int64_t n = 1;
  Slide rows;
  Slide columns;
  Typed input;                   ///< group, image, channel, pixel of the image
  Typed filter;                  ///< group, filter, term
  Typed result;                  ///< group, image, filter, pixel of the image
  int64_t input_zero_point = 0;  ///< Is taken off every int8 input. Padding counts as zero after that.
  Log2Scale scale;               ///< Multiplies a float sum as it is rounded to the result's format.

  int64_t taps() const { return rows.taps * columns.taps; }
  int64_t k() const { return channels * taps(); }
  int64_t image_inputs() const { return rows.inputs * columns.inputs; }
  int64_t image_outputs() const { return rows.outputs * columns.outputs; }
  int64_t m() const { return batch * image_outputs(); }
};

/// How much of the product one step of the array takes. Terms are always the innermost loop, so that partial
/// sums never leave the array's buffer.
struct Blocking {
  int64_t m = 1;
  int64_t n = 1;
  int64_t k = 1;
  bool n_outermost = false;
};

/// The host writes this to the array's registers, starts it, and waits.
struct ArrayJob {
  Convolve work;
  Blocking blocking;
};

inline constexpr int64_t sum_bytes = 4;

/// What a convolution sums products of this format in.
inline const Format& wide_sums(const Format& operands) {
  return operands.is_float() ? formats::float32 : formats::int32;
}

}  // namespace tilesim
