#pragma once

#include "workloads/drivers/tile/matrix/geometry.hpp"

namespace tilesim {

/// A plan judged by its fullest tile, in closed form: quick enough for every split, and good enough to
/// shortlist.
struct Estimate {
  Geometry geometry;  ///< With the faster route chosen for each factor.
  double cycles = 0;
  int64_t data_bytes = 0;  ///< Result, scratch and free constants.
  int64_t code_bytes = 0;

  int64_t bytes() const { return data_bytes + code_bytes; }
};

Estimate estimate(const MatrixProblem& problem, const PlanChoice& choice);

/// Cycles that no plan with these shares can beat: the weight blocks' passes alone.
double least_cycles(const MatrixProblem& problem, const AxisCounts& shard, bool im2col);

}  // namespace tilesim
