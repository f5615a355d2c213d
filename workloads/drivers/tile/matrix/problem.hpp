// One form of a matrix operator on one architecture: all that its plans have in common.
#pragma once

#include <memory>

#include "models/network/network.hpp"
#include "workloads/drivers/plan.hpp"
#include "workloads/drivers/tile/matrix/loops.hpp"

namespace tilesim {

// How a tile keeps its parts. The axis that a buffer lacks comes first.
inline constexpr AxisOrder block_input_order{Axis::out, Axis::group,  Axis::batch,
                                             Axis::row, Axis::column, Axis::in};
inline constexpr AxisOrder lane_input_order{Axis::out,    Axis::batch, Axis::row,
                                            Axis::column, Axis::group, Axis::in};
inline constexpr AxisOrder weights_order{Axis::batch, Axis::group,  Axis::out,
                                         Axis::row,   Axis::column, Axis::in};
inline constexpr AxisOrder result_order{Axis::in,     Axis::batch, Axis::row,
                                        Axis::column, Axis::group, Axis::out};

/// Where a factor lies before the operator, and a summary of that for quick estimates.
struct Source {
  const Format* format = nullptr;
  /// What the matrix unit takes it as; wider if the unit lacks its format.
  const Format* unit_format = nullptr;
  Layout layout;
  CastChain chain;  ///< Only of a free constant: one that may instead lie where it is needed.

  AxisCounts spans = all_ones;  ///< How far one tile's share reaches along each axis.
  AxisCounts strides{};
  AxisOrder order{};  ///< By those strides.
  int64_t tiles = 1;

  bool is_free() const { return !chain.empty(); }
  bool is_widened() const { return format != unit_format; }
};

/// Fills in the summary from the source's placement.
void summarise(const MatrixOperand& operand, Source& source);

struct MatrixProblem {
  const Architecture* arch = nullptr;
  std::shared_ptr<const Network> network;
  const MatrixMode* mode = nullptr;
  MatrixLoops loops;
  Source input;
  Source weights;
  const Format* result_format = nullptr;
  const Format* bias_format = nullptr;  ///< Null without a bias.
  std::optional<Layout> bias;
  std::optional<Layout> scale;
  std::optional<Layout> channel_scales;

  MatrixEpilogue epilogue;  ///< Without its sizes, its operands and its scale.
  Log2Scale log2_scale;
  Lanes lanes;

  int64_t block_inputs() const {
    return lanes.are_used() ? arch->tiles.lane_count(*mode) / lanes.groups : mode->block_inputs;
  }
  int64_t block_outputs() const {
    return lanes.are_used() ? block_inputs() : arch->tiles.block_outputs(*mode);
  }
  const AxisOrder& input_order() const { return lanes.are_used() ? lane_input_order : block_input_order; }
  /// Returns the address of the tensor of scales, which is the last operand.
  Address scales_address() const { return operand_address(bias ? 3 : 2); }
  /// Whether a sum that is complete needs nothing more.
  bool sums_are_results() const;
};

/// Refuses one that the tiles cannot add.
const Format& bias_format(const PlanRequest& request);

std::vector<std::shared_ptr<const MatrixProblem>> problems_for(const PlanRequest& request,
                                                               const std::vector<KernelSteps>& kernel_steps);

}  // namespace tilesim
