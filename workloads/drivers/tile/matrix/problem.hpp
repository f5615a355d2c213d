// Describes one variant of a matrix operator on one architecture: everything that its plans have in common.
#pragma once

#include <memory>

#include "models/network/network.hpp"
#include "workloads/drivers/common/epilogue.hpp"
#include "workloads/drivers/plan.hpp"
#include "workloads/drivers/tile/matrix/loops.hpp"
#include "workloads/drivers/tile/matrix/source.hpp"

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
inline constexpr AxisOrder multipliers_order{Axis::in,  Axis::group,  Axis::batch,
                                             Axis::row, Axis::column, Axis::out};

struct PlacedOperand {
  size_t position = 0;
  Layout layout;

  Address address() const { return operand_address(position); }
};

struct MatrixProblem {
  const Architecture* arch = nullptr;
  std::shared_ptr<const Network> network;
  const MatrixMode* mode = nullptr;
  MatrixLoops loops;
  Source input;
  Source weights;
  std::vector<Source> tables;
  AxisCounts grains = all_ones;  ///< Multiples of these take whole entries of every source.
  size_t operand_count = 0;
  bool allows_im2col = true;
  const Format* result_format = nullptr;
  std::optional<PlacedOperand> bias;
  std::optional<PlacedOperand> scale;
  std::optional<PlacedOperand> channel_scales;
  std::optional<PlacedOperand> multipliers;
  // The lowering fills in the sizes and the addresses of these instructions.
  Matrix matrix;
  MatrixEpilogue epilogue;
  std::optional<Expression> integer_epilogue;  ///< A map does whatever `epilogue` cannot do to integers.
  Lanes lanes;
  Destination destination = Destination::sram;
  Overlap overlap = Overlap::none;
  bool fetches_from_tiles = false;
  int64_t penalty_cycles = 0;  ///< Each plan for this problem counts as so much slower than it is.

  int64_t block_inputs() const {
    return lanes.are_used() ? arch->tiles.lane_count(*mode) / lanes.groups : mode->block_inputs;
  }
  int64_t block_outputs() const {
    return lanes.are_used() ? block_inputs() : arch->tiles.block_outputs(*mode);
  }
  const Format& partials_format() const { return *matrix.partials_format; }
  bool stores_result() const { return destination != Destination::sram; }
  /// Returns the order of a stored result's axes in DRAM.
  const AxisOrder& stored_order() const {
    return destination == Destination::row_major_dram ? loops.result_view : result_order;
  }
  /// Returns whether the complete sums are the results, with no bias, clamp or conversion left to apply.
  bool sums_are_results() const;
};

inline bool has_channel_multipliers(const MatrixProblem& problem) {
  return element_count(extents_of(problem.multipliers.value().layout)) > multiplier_rows;
}

/// Refuses a bias in a format that the tiles cannot add.
void check_bias_format(const PlanRequest& request);

std::vector<std::shared_ptr<const MatrixProblem>> problems_for(const PlanRequest& request,
                                                               const std::vector<KernelSteps>& kernel_steps);

}  // namespace tilesim
