// One form of a matrix operator on one architecture: all that its plans have in common.
#pragma once

#include <memory>

#include "workloads/drivers/plan.hpp"
#include "workloads/drivers/tile/matrix/loop_nest.hpp"

namespace tilesim {

// How a tile keeps its parts. The axis that a buffer lacks comes first.
inline constexpr AxisOrder block_input_layout{Axis::out, Axis::group,  Axis::batch,
                                              Axis::row, Axis::column, Axis::in};
inline constexpr AxisOrder lane_input_layout{Axis::out,    Axis::batch, Axis::row,
                                             Axis::column, Axis::group, Axis::in};
inline constexpr AxisOrder weights_layout{Axis::batch, Axis::group,  Axis::out,
                                          Axis::row,   Axis::column, Axis::in};
inline constexpr AxisOrder result_layout{Axis::in,     Axis::batch, Axis::row,
                                         Axis::column, Axis::group, Axis::out};

/// Where a factor lies before the operator, and a summary of that for quick estimates.
struct Source {
  const Format* format = nullptr;
  /// What the matrix unit takes it as; wider if the unit lacks its format.
  const Format* unit_format = nullptr;
  Placement placement;
  CastChain chain;  ///< Only of a free constant: one that may instead lie where it is needed.

  AxisCounts spans = all_ones;  ///< How far one tile's share reaches along each axis.
  AxisCounts strides{};
  AxisOrder layout{};  ///< By those strides.
  int64_t tiles = 1;

  bool is_free() const { return !chain.empty(); }
  bool is_widened() const { return format != unit_format; }
};

/// Fills in the summary from the source's placement.
void summarise(const Factor& factor, Source& source);

struct Job {
  const Architecture* arch = nullptr;
  const MatrixMode* mode = nullptr;
  Contraction problem;
  Source input;
  Source weights;
  const Format* result_format = nullptr;
  const Format* bias_format = nullptr;  ///< Null without a bias.
  std::optional<Placement> bias;
  std::optional<Placement> scale;
  std::optional<Placement> channel_scales;

  Reduce finishing;  ///< Without its sizes, its operands and its scale.
  Lanes lanes;

  int64_t block_inputs() const {
    return lanes.are_used() ? arch->tiles.lane_count(*mode) / lanes.groups : mode->block_inputs;
  }
  int64_t block_outputs() const {
    return lanes.are_used() ? block_inputs() : arch->tiles.block_outputs(*mode);
  }
  const AxisOrder& input_layout() const { return lanes.are_used() ? lane_input_layout : block_input_layout; }
  /// Whether a sum that is complete needs nothing more.
  bool sums_are_results() const;
};

/// Refuses one that the tiles cannot add.
const Format& bias_format(const PlanRequest& request);

std::vector<std::shared_ptr<const Job>> jobs_for(const PlanRequest& request,
                                                 const std::vector<KernelSteps>& kernel_steps);

}  // namespace tilesim
