#include "workloads/drivers/tile/matrix/loops.hpp"

#include <algorithm>
#include <numeric>

#include "support/arithmetic.hpp"
#include "workloads/ops/contraction.hpp"

namespace tilesim {
namespace {

using enum Axis;

// Each tensor lacks some of the axes, so one order serves several.
constexpr AxisOrder channels_first{batch, group, out, in, row, column};
constexpr AxisOrder transposed_kernel{batch, group, in, out, row, column};
constexpr AxisOrder channels_last{batch, group, row, column, in, out};
constexpr AxisOrder pixels_first{batch, row, column, group, in, out};
constexpr AxisOrder transposed_matrix{batch, group, row, column, out, in};

Field pointwise_field(int64_t extent) {
  return {.input_extent = extent, .output_extent = extent, .phases = {Phase()}};
}

Field conv_field(const WindowAttributes& window, int64_t inputs, int64_t kernel, int64_t outputs) {
  // Inputs that no tap meets are not fetched.
  const int64_t source_step = kernel == 1 ? window.stride : std::gcd(window.stride, window.dilation);
  const Phase phase{.taps = kernel, .input_step = window.dilation / source_step};
  return {inputs,      outputs,
          kernel,      -window.padding_before,
          source_step, window.stride / source_step,
          1,           (kernel - 1) * phase.input_step + 1,
          {phase}};
}

/// A later part of the kernel acts as a smaller kernel with less padding before it.
std::vector<Field> kernel_parts(WindowAttributes window, bool transposed, int64_t inputs, int64_t kernel,
                                int64_t outputs, int64_t steps) {
  const int64_t taps = ceil_div(kernel, steps);
  std::vector<Field> parts;
  for (int64_t begin = 0; begin < kernel; begin += taps, window.padding_before -= taps * window.dilation) {
    parts.push_back((transposed ? transposed_field : conv_field)(window, inputs,
                                                                 std::min(taps, kernel - begin), outputs));
    parts.back().kernel_begin = begin;
  }
  return parts;
}

Field sized_for_all(const std::vector<Field>& parts) {
  Field field = parts.front();
  for (const Field& part : parts) field.reach = std::max(field.reach, part.reach);
  return field;
}

/// Fills in the operands' extents and the number of row and column positions from the other members.
MatrixLoops completed(MatrixLoops loops) {
  AxisCounts& extents = loops.extents;
  loops.input.extents = loops.weights.extents = extents;
  loops.input.extents[out] = loops.weights.extents[batch] = 1;
  for (const Axis axis : {row, column}) {
    const Field& field = loops.field(axis);
    extents[axis] = ceil_div(field.output_extent, field.output_step);
    loops.input.extents[axis] = field.input_extent;
    std::vector<Field>& parts = loops.kernel_parts.at(axis == row ? 0 : 1);
    if (parts.size() <= 1) parts = {field};
    loops.weights.extents[axis] = parts.back().kernel_begin + parts.back().kernel;
  }
  return loops;
}

/// Returns the loops of [groups, M, K] x [groups, K, N]. The first operand streams through the matrix unit.
MatrixLoops product_of_matrices(int64_t groups, int64_t m, int64_t k, int64_t n) {
  return completed({.extents = {{groups, 1, 1, 1, k, n}},
                    .rows = pointwise_field(1),
                    .columns = pointwise_field(m),
                    .input = {0, channels_last},
                    .weights = {1, channels_last},
                    .result_view = channels_last});
}

std::vector<MatrixLoops> conv_loops(const Graph& graph, const Operator& op, const ConvAttributes& conv,
                                    const KernelSteps& steps) {
  const Shape x = graph.image_shape(op, op.operands[0]);
  const Shape w = graph.kernel_shape(op);
  const Shape y = graph.image_shape(op, op.result());
  const AxisOrder& image = conv.channels_last ? pixels_first : channels_first;
  const auto parts_along = [&](size_t axis) {
    return kernel_parts(conv.window.at(axis), conv.transposed, x[2 + axis], w[2 + axis], y[2 + axis],
                        steps.at(axis));
  };
  const std::array parts{parts_along(0), parts_along(1)};
  MatrixLoops direct{.extents = {{conv.groups, x[0], 1, 1, x[1] / conv.groups, y[1] / conv.groups}},
                     .rows = sized_for_all(parts[0]),
                     .columns = sized_for_all(parts[1]),
                     .input = {0, image},
                     .weights = {1, conv.transposed ? transposed_kernel : channels_first},
                     .result_view = image,
                     .kernel_parts = parts};
  if (w[2] * w[3] > 1 || !direct.rows.is_pointwise() || !direct.columns.is_pointwise()) {
    return {completed(direct)};
  }
  // A pointwise convolution treats the image as one long row, which splits more evenly.
  direct.rows = pointwise_field(1);
  direct.columns = pointwise_field(x[2] * x[3]);
  if (x[0] > 1 || conv.transposed || (conv.channels_last && conv.groups > 1)) return {completed(direct)};
  MatrixLoops swapped =
      product_of_matrices(conv.groups, direct.extents[out], direct.extents[in], x[2] * x[3]);
  std::swap(swapped.input.input, swapped.weights.input);
  if (conv.channels_last) {
    swapped.weights.view = transposed_matrix;
    swapped.result_view = channels_first;
  }
  swapped.bias_axis = column;
  swapped.swapped = true;
  return {completed(direct), swapped};
}

int64_t matrix_count(const Shape& shape) { return element_count({shape.begin(), shape.end() - 2}); }

void broadcast(MatrixOperand& operand, const Shape& shape, const Shape& result) {
  if (matrix_count(shape) == matrix_count(result)) return;
  operand.extents[group] = matrix_count(shape);
  operand.matrices = broadcast_matrices(shape, result);
}

std::vector<MatrixLoops> matmul_loops(const Graph& graph, const Operator& op) {
  const Shape a = left_matrix_shape(graph, op);
  const Shape b = right_matrix_shape(graph, op);
  const Shape& y = graph.type_of(op.result()).shape;
  // Matrices that use the same weights are stacked along M, and do not become separate groups.
  const bool shares_b = matrix_count(b) == 1;
  const bool shares_a = shares_b || matrix_count(a) == 1;
  const int64_t count = shares_b ? 1 : matrix_count(y);
  const int64_t m = a[a.size() - 2] * (shares_b ? matrix_count(a) : 1);
  MatrixLoops direct = product_of_matrices(count, m, a.back(), b.back());
  MatrixLoops swapped =
      completed({.extents = {{shares_a ? 1 : count, shares_a ? count : 1, 1, 1, a.back(), m}},
                 .rows = pointwise_field(1),
                 .columns = pointwise_field(b.back()),
                 .input = {1, channels_first},
                 .weights = {0, transposed_matrix},
                 .result_view = channels_first,
                 .bias_axis = column,
                 .swapped = true});
  if (op.as<MatmulAttributes>().transposes_weights) {
    direct.weights.view = transposed_matrix;
    swapped.input.view = channels_last;
  }
  if (!shares_b) {
    broadcast(direct.input, a, y);
    broadcast(direct.weights, b, y);
  }
  if (!shares_a) {
    broadcast(swapped.input, b, y);
    broadcast(swapped.weights, a, y);
  }
  return {direct, swapped};
}

}  // namespace

Field transposed_field(const WindowAttributes& window, int64_t inputs, int64_t kernel, int64_t outputs) {
  const int64_t common = std::gcd(window.stride, window.dilation);
  const int64_t tap_step = window.stride / common;
  Field field{
      .input_extent = inputs, .output_extent = outputs, .kernel = kernel, .output_step = window.stride};
  std::vector<int64_t> ends;
  for (int64_t tap = 0; tap < std::min(kernel, tap_step); ++tap) {
    const int64_t shift = tap * window.dilation - window.padding_before;
    const int64_t offset = (shift % window.stride + window.stride) % window.stride;
    if (offset >= outputs) continue;
    const Phase phase{offset,
                      tap,
                      tap_step,
                      ceil_div(kernel - tap, tap_step),
                      (offset - shift) / window.stride,
                      -window.dilation / common};
    field.phases.push_back(phase);
    ends.insert(ends.end(), {phase.first_input, phase.first_input + (phase.taps - 1) * phase.input_step});
  }
  if (ends.empty()) return field;
  field.origin = *std::min_element(ends.begin(), ends.end());
  field.reach = *std::max_element(ends.begin(), ends.end()) - field.origin + 1;
  for (Phase& phase : field.phases) phase.first_input -= field.origin;
  return field;
}

bool Field::is_pointwise() const {
  return kernel == 1 && origin == 0 && source_step == 1 && output_step == 1 && input_extent == output_extent;
}

int64_t Field::most_taps() const {
  int64_t most = 0;
  for (const Phase& phase : phases) most = std::max(most, phase.taps);
  return most;
}

int64_t Field::total_taps() const {
  int64_t total = 0;
  for (const Phase& phase : phases) total += phase.taps;
  return total;
}

const Field& MatrixLoops::field(Axis axis) const {
  static const Field none = pointwise_field(1);
  if (axis == row) return rows;
  return axis == column ? columns : none;
}

const Field& MatrixLoops::kernel_part(Axis axis, int64_t kernel_step) const {
  const int64_t across = std::ssize(kernel_parts[1]);
  if (axis == row) return kernel_parts[0][kernel_step / across];
  return axis == column ? kernel_parts[1][kernel_step % across] : field(axis);
}

int64_t MatrixLoops::output_extent(Axis axis) const {
  if (axis == in) return 1;
  return axis == row || axis == column ? field(axis).output_extent : extents[axis];
}

std::vector<MatrixLoops> loops_of(const Graph& graph, const Operator& op, const KernelSteps& steps) {
  const auto* conv = op.find<ConvAttributes>();
  return conv != nullptr ? conv_loops(graph, op, *conv, steps) : matmul_loops(graph, op);
}

}  // namespace tilesim
