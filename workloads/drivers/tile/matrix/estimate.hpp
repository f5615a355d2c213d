#pragma once

#include "workloads/drivers/tile/matrix/geometry.hpp"

namespace tilesim {

/// Estimates a plan from its busiest tile, in closed form. That is fast enough to try every tiling, and
/// accurate enough to make a shortlist.
struct Estimate {
  Geometry geometry;  ///< Each operand's feed has its fastest route.
  double cycles = 0;
  int64_t data_bytes = 0;  ///< This counts the result, the scratch and the free constants.
  int64_t code_bytes = 0;

  int64_t bytes() const { return data_bytes + code_bytes; }
};

Estimate estimate(const MatrixProblem& problem, const PlanChoice& choice);

/// Returns a lower bound on the cycles of any plan with these shards: the weight blocks' passes alone.
double least_cycles(const MatrixProblem& problem, const AxisCounts& shard, bool im2col);

}  // namespace tilesim
