#pragma once

#include "workloads/drivers/tile/matrix/windows.hpp"

namespace tilesim {

/// Which tile has which part of each tensor, in each step of a plan. A step is an index along every axis.
class Tiling {
 public:
  Tiling(const MatrixProblem& problem, const Geometry& geometry);

  Windows input(const AxisCounts& step, int64_t kernel_step) const;
  Windows weights(const AxisCounts& step, int64_t kernel_step) const;

  /// The outputs that each tile computes, with its input channels along `in`.
  Windows work(const AxisCounts& step) const;

  /// As work(), but along `in` is which of the partial sums the tile has.
  Windows partials(const AxisCounts& step) const;

  /// The outputs that each tile finishes and keeps.
  Windows slices(const AxisCounts& step) const;
  Windows bias(const AxisCounts& step) const;
  /// Padded to whole weight blocks.
  Windows channel_scales(const AxisCounts& step) const;

  /// The slices of all steps.
  Layout result() const;

 private:
  WindowAxis chunks(Axis axis, int64_t step) const;
  WindowAxis outputs(Axis axis, int64_t step) const;
  WindowAxis slices(Axis axis, int64_t step) const;
  Windows operand(const MatrixOperand& operand, const AxisCounts& step) const;

  const MatrixProblem& problem_;
  const Geometry& geometry_;
  AxisCounts tile_strides_;
  AxisCounts slice_tile_strides_;
};

}  // namespace tilesim
