#pragma once

#include "workloads/drivers/tile/matrix/windows.hpp"

namespace tilesim {

/// Says which tile has which part of each tensor in each step of a plan. A step has an index on every axis.
class Tiling {
 public:
  Tiling(const MatrixProblem& problem, const Geometry& geometry);

  /// Returns the entries of the source that each tile needs.
  Windows entries(const Source& source, const AxisCounts& step, int64_t kernel_step) const;

  /// Returns the outputs that each tile computes, with the tile's input channels along `in`.
  Windows work(const AxisCounts& step) const;

  /// Returns the same as work(), except that `in` numbers the partial sums.
  Windows partials(const AxisCounts& step) const;

  /// Returns the outputs for which each tile runs the epilogue, and which it keeps.
  Windows slices(const AxisCounts& step) const;
  Windows bias(const AxisCounts& step) const;
  Windows multipliers(const AxisCounts& step) const;
  /// The windows of the scales are padded to whole weight blocks.
  Windows channel_scales(const AxisCounts& step) const;

  /// Returns the result's layout. In SRAM it consists of the slices of all steps.
  Layout result() const;

 private:
  Windows input(const AxisCounts& step, int64_t kernel_step) const;
  Windows weights(const AxisCounts& step, int64_t kernel_step) const;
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
