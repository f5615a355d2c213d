// Describes convolution, transposed convolution and matmul as one loop nest: weights slide over the inputs.
#pragma once

#include <algorithm>
#include <vector>

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// An axis order lists the outermost axis first.
using AxisOrder = std::array<Axis, all_axes.size()>;

/// Returns where each axis of `order` is in `view`.
inline std::vector<size_t> positions_in(const AxisOrder& view, const AxisOrder& order) {
  std::vector<size_t> positions;
  for (const Axis axis : order) positions.push_back(std::find(view.begin(), view.end(), axis) - view.begin());
  return positions;
}

/// A phase's taps feed every `output_step`-th output, from `output_offset` on. A convolution has one phase. A
/// transposed one has up to `stride`, each a dense convolution, so that no inserted zero is multiplied.
struct Phase {
  int64_t output_offset = 0;
  int64_t first_tap = 0;
  int64_t tap_step = 1;
  int64_t taps = 1;
  int64_t first_input = 0;  ///< Position 0 reads this window entry for the first tap.
  int64_t input_step = 0;   ///< Consecutive taps are this many window entries apart.
};

/// A field describes the rows or the columns. Work is split into positions, each with one output per phase.
/// Entry i of the input window is input index origin + i * source_step, or padding if that is out of range.
struct Field {
  int64_t input_extent = 1;
  int64_t output_extent = 1;
  int64_t kernel = 1;
  int64_t origin = 0;
  int64_t source_step = 1;
  int64_t input_step = 1;  ///< Consecutive positions are this many window entries apart.
  int64_t output_step = 1;
  int64_t reach = 1;  ///< One position spans this many window entries.
  std::vector<Phase> phases;
  int64_t kernel_begin = 0;  ///< Tap 0 of this field is this tap of the operator's kernel.

  int64_t window(int64_t positions) const { return (positions - 1) * input_step + reach; }
  bool is_pointwise() const;
  bool has_one_full_phase() const { return phases.size() == 1 && phases.front().taps == kernel; }
  bool feeds_every_output() const { return std::ssize(phases) == std::min(output_step, output_extent); }
  int64_t most_taps() const;
  int64_t total_taps() const;
};

/// In a transposed convolution, tap t carries input i to output i * stride + t * dilation - padding.
Field transposed_field(const WindowAttributes& window, int64_t inputs, int64_t kernel, int64_t outputs);

/// Maps one of the operator's inputs onto the loop axes. It has extent 1 along the axes that it lacks.
struct MatrixOperand {
  size_t input = 0;
  AxisOrder view{};  ///< The tensor has the axes in this order.
  AxisCounts extents = all_ones;
  std::vector<int64_t> matrices;  ///< If the operand is broadcast, group g reads its matrix `matrices[g]`.
};

struct MatrixLoops {
  AxisCounts extents = all_ones;  ///< Rows and columns count positions; channels count within one group.
  Field rows;                     ///< A split kernel has its first part here, with the widest part's reach.
  Field columns;
  MatrixOperand input;    ///< The input streams through the matrix unit.
  MatrixOperand weights;  ///< The weights are stationary. Their rows and columns are the kernel's.
  AxisOrder result_view{};
  Axis bias_axis = Axis::out;
  bool swapped = false;
  bool is_forced_by_habit = false;  ///< tiles.stationary_constants has ruled out the other order.
  /// The kernel may be split along rows and columns. Each part is a convolution, and their results add up.
  std::array<std::vector<Field>, 2> kernel_parts;

  /// Returns `rows` or `columns`, or a pointwise field of extent 1 for any other axis.
  const Field& field(Axis axis) const;
  int64_t output_extent(Axis axis) const;
  int64_t kernel_step_count() const { return std::ssize(kernel_parts[0]) * std::ssize(kernel_parts[1]); }
  const Field& kernel_part(Axis axis, int64_t kernel_step) const;
  int64_t taps() const { return rows.kernel * columns.kernel; }
};

/// Returns the operator's loops as written, and also with its operands swapped where that is possible.
std::vector<MatrixLoops> loops_of(const Graph& graph, const Operator& op, const KernelSteps& steps);

}  // namespace tilesim
