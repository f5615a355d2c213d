#include "workloads/drivers/common/winograd_transforms.hpp"

#include <algorithm>

#include "support/arithmetic.hpp"
#include "workloads/ops/winograd/winograd.hpp"

namespace tilesim {
namespace {

int64_t as_headroom(int64_t bits) { return std::clamp<int64_t>(bits, 0, highest_log2_scale); }

/// Returns enough bits of headroom that no FP8 input can overflow the arithmetic format.
int64_t forward_headroom(const Coefficients& matrix, const Format& from, const Format& arithmetic) {
  double gain = 1;
  for (int64_t index = 0; index < matrix.rows; ++index) gain = std::max(gain, matrix.gain(index));
  return as_headroom(ceil_log2(largest_value(from) * gain * gain / largest_value(arithmetic)));
}

Transform pattern_of(const Coefficients& matrix, const Format& arithmetic, const Format& from,
                     const Format& to) {
  Transform pattern{&arithmetic, matrix.rows, matrix.columns, matrix.entries};
  pattern.source.format = &from;
  pattern.destination.format = &to;
  return pattern;
}

Transform forward(const Coefficients& matrix, const Format& arithmetic, const Format& format,
                  const Shape& scales) {
  Transform pattern = pattern_of(matrix, arithmetic, format, format);
  pattern.destination_scales = scales;
  if (format.is_narrow()) pattern.headroom = forward_headroom(matrix, format, arithmetic);
  return pattern;
}

}  // namespace

WinogradPatterns winograd_patterns(const Graph& graph, const Operator& conv, const Format& partials) {
  const WinogradMatrices matrices = winograd_matrices(conv.hints.winograd);
  const WinogradScales scales = winograd_scales(graph, conv);
  Transform inverse = pattern_of(matrices.inverse, partials, partials, *graph.type_of(conv.result()).format);
  for (size_t position = 0; position < scales.input.size(); ++position) {
    const int64_t scale = -scales.input[position] - scales.filter[position];
    inverse.source_scales.push_back(scale);
    // The products are larger than their sums, in which they cancel. So the headroom is the largest that
    // scales no product down.
    const int64_t room = as_headroom(low_six_bits(scale));
    inverse.headroom = position == 0 ? room : std::min(inverse.headroom, room);
  }
  WinogradPatterns patterns{
      forward(matrices.input, partials, *graph.type_of(conv.operands[0]).format, scales.input),
      forward(matrices.filter, partials, *graph.type_of(conv.operands[1]).format, scales.filter), inverse};
  patterns.input.checked = patterns.filter.checked = patterns.inverse.checked = graph.check_log2_scale;
  return patterns;
}

}  // namespace tilesim
