#pragma once

#include "workloads/drivers/tile/matrix/geometry.hpp"

namespace tilesim {

/// Holds what the search compares plans by.
struct PlanFigures {
  double cycles = 0;
  int64_t budget_bytes = 0;  ///< This counts the result and the scratch.
  int64_t result_bytes = 0;  ///< No number of steps shrinks this part.
  double code_bytes = 0;
  double constant_bytes = 0;
  double prefetchable_cycles = 0;

  double priced(const Prices& prices) const {
    return cycles - prices.credit_for(prefetchable_cycles) + prices.of(code_bytes, constant_bytes);
  }
};

/// Estimates a plan from its busiest tile, in closed form. That is fast enough to try every tiling, and
/// accurate enough to make a shortlist.
struct Estimate {
  Geometry geometry;  ///< Each operand's feed has its fastest route.
  PlanFigures figures;

  bool keeps_constant_in_place() const {
    return geometry.input.route == Route::in_place || geometry.weights.route == Route::in_place;
  }
};

/// With `spreads_constants`, a free constant is spread over the chip even if it could lie where it is used.
Estimate estimate(const MatrixProblem& problem, const PlanChoice& choice, bool spreads_constants = false);

/// Returns a lower bound on the cycles of any plan with these shards: the weight blocks' passes alone.
double least_cycles(const MatrixProblem& problem, const AxisCounts& shard, bool im2col);

}  // namespace tilesim
