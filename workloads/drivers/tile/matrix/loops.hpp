// Convolution, transposed convolution and matmul as one problem: weights slide over a field of inputs.
#pragma once

#include <vector>

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Outermost first.
using AxisOrder = std::array<Axis, all_axes.size()>;

/// The taps that feed every `output_step`-th output, from `output_offset` on. A convolution has one phase. A
/// transposed one has up to `stride`, each a dense convolution, so that no inserted zero is multiplied.
struct Phase {
  int64_t output_offset = 0;
  int64_t first_tap = 0;
  int64_t tap_step = 1;
  int64_t taps = 1;
  int64_t first_input = 0;  ///< The window entry that position 0 takes for the first tap.
  int64_t input_step = 0;   ///< From tap to tap.
};

/// Rows or columns. Work is split in positions, each of which has one output in every phase.
/// Entry i of the window over the input is input index origin + i * source_step; outside the input it is
/// padding.
struct Field {
  int64_t input_extent = 1;
  int64_t output_extent = 1;
  int64_t kernel = 1;
  int64_t origin = 0;
  int64_t source_step = 1;
  int64_t input_step = 1;  ///< Window entries from position to position.
  int64_t output_step = 1;
  int64_t reach = 1;  ///< Window entries that one position reads.
  std::vector<Phase> phases;
  int64_t kernel_begin = 0;  ///< Which tap of the operator's kernel is tap 0 here.

  int64_t window(int64_t positions) const { return (positions - 1) * input_step + reach; }
  bool is_pointwise() const;
  bool has_one_full_phase() const { return phases.size() == 1 && phases.front().taps == kernel; }
  bool feeds_every_output() const { return std::ssize(phases) == std::min(output_step, output_extent); }
  int64_t most_taps() const;
  int64_t total_taps() const;
};

/// Tap t carries input i to output i * stride + t * dilation - padding.
Field transposed_field(const WindowAttributes& window, int64_t inputs, int64_t kernel, int64_t outputs);

/// How one of the operator's inputs maps onto the axes. It has extent 1 along those that it lacks.
struct MatrixOperand {
  size_t input = 0;
  AxisOrder view{};  ///< The order of the axes in the tensor.
  AxisCounts extents = all_ones;
  std::vector<int64_t> matrices;  ///< If it is broadcast: which of its own groups each group takes.
};

struct MatrixLoops {
  AxisCounts extents = all_ones;  ///< Rows and columns in positions; channels within one group.
  Field rows;                     ///< With the kernel in parts: the first part, with the reach of the widest.
  Field columns;
  MatrixOperand input;    ///< Streams through the matrix unit.
  MatrixOperand weights;  ///< Stays in it. Its rows and columns are the kernel's.
  AxisOrder result_view{};
  Axis bias_axis = Axis::out;
  bool swapped = false;
  /// The parts of the kernel along rows and columns. Each is a convolution of its own, and their results add
  /// up.
  std::array<std::vector<Field>, 2> kernel_parts;

  /// A pointwise field for the other axes.
  const Field& field(Axis axis) const;
  int64_t output_extent(Axis axis) const;
  int64_t kernel_step_count() const { return std::ssize(kernel_parts[0]) * std::ssize(kernel_parts[1]); }
  const Field& kernel_part(Axis axis, int64_t kernel_step) const;
  int64_t taps() const { return rows.kernel * columns.kernel; }
};

/// The operator as it is written, and with its operands swapped where that is possible.
std::vector<MatrixLoops> loops_of(const Graph& graph, const Operator& op, const KernelSteps& steps);

}  // namespace tilesim
