// Describes one variant of a matrix operator on one architecture: everything that its plans have in common.
#pragma once

#include <memory>

#include "models/network/network.hpp"
#include "workloads/drivers/plan.hpp"
#include "workloads/drivers/tile/matrix/loops.hpp"

namespace tilesim {

// A tile's buffers have their axes in these orders. The axis that a buffer lacks comes first.
inline constexpr AxisOrder block_input_order{Axis::out, Axis::group,  Axis::batch,
                                             Axis::row, Axis::column, Axis::in};
inline constexpr AxisOrder lane_input_order{Axis::out,    Axis::batch, Axis::row,
                                            Axis::column, Axis::group, Axis::in};
inline constexpr AxisOrder weights_order{Axis::batch, Axis::group,  Axis::out,
                                         Axis::row,   Axis::column, Axis::in};
inline constexpr AxisOrder result_order{Axis::in,     Axis::batch, Axis::row,
                                        Axis::column, Axis::group, Axis::out};

/// Holds an operand's layout before the operator runs, and a summary of that layout for quick estimates.
struct Source {
  const Format* format = nullptr;
  /// The matrix unit reads the operand in this format, which is wider if the unit does not support `format`.
  const Format* unit_format = nullptr;
  Layout layout;
  CastChain chain;  ///< Only a free constant, whose layout the driver may choose, has a cast chain.

  AxisCounts spans = all_ones;  ///< One tile's shard covers this many indices along each axis.
  AxisCounts strides{};
  AxisOrder order{};  ///< The axes are sorted by `strides`, outermost first.
  int64_t tiles = 1;

  bool is_free() const { return !chain.empty(); }
  bool is_widened() const { return format != unit_format; }
};

/// Fills in the summary from the source's layout.
void summarise(const MatrixOperand& operand, Source& source);

struct MatrixProblem {
  const Architecture* arch = nullptr;
  std::shared_ptr<const Network> network;
  const MatrixMode* mode = nullptr;
  MatrixLoops loops;
  Source input;
  Source weights;
  const Format* result_format = nullptr;
  std::optional<Layout> bias;
  std::optional<Layout> scale;
  std::optional<Layout> channel_scales;

  MatrixEpilogue epilogue;  ///< The epilogue's sizes and operands are filled in by the lowering.
  Log2Scale log2_scale;
  Lanes lanes;
  Destination destination = Destination::sram;
  Overlap overlap = Overlap::none;

  int64_t block_inputs() const {
    return lanes.are_used() ? arch->tiles.lane_count(*mode) / lanes.groups : mode->block_inputs;
  }
  int64_t block_outputs() const {
    return lanes.are_used() ? block_inputs() : arch->tiles.block_outputs(*mode);
  }
  const AxisOrder& input_order() const { return lanes.are_used() ? lane_input_order : block_input_order; }
  bool stores_result() const { return destination != Destination::sram; }
  /// Returns the order of a stored result's axes in DRAM.
  const AxisOrder& stored_order() const {
    return destination == Destination::row_major_dram ? loops.result_view : result_order;
  }
  /// Returns the address of the tensor of scales, which is the last operand.
  Address scales_address() const { return operand_address(bias ? 3 : 2); }
  /// Returns whether the complete sums are the results, with no bias, clamp or conversion left to apply.
  bool sums_are_results() const;
};

/// Refuses a bias in a format that the tiles cannot add.
void check_bias_format(const PlanRequest& request);

std::vector<std::shared_ptr<const MatrixProblem>> problems_for(const PlanRequest& request,
                                                               const std::vector<KernelSteps>& kernel_steps);

}  // namespace tilesim
