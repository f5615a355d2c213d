#pragma once

#include <vector>

#include "isa/numerics/histogram.hpp"
#include "workloads/graph/graph.hpp"

namespace tilesim {

/// What an evaluation of the unconverted graph found in one factor of a matrix operator.
struct Observed {
  double largest = 0;
  MagnitudeHistogram histogram;  ///< Filled only if the rule needs more than the largest magnitude.
};

/// For each value. Empty if nothing was evaluated.
using Observations = std::vector<Observed>;

/// The graph in float64 with nothing narrowed. Returns its first output.
std::vector<double> evaluate_graph(const Graph& graph, uint64_t seed);

/// Evaluates it likewise, and adds the factors of its matrix operators to the observations.
void observe_operands(const Graph& graph, uint64_t seed, Observations& observations);

}  // namespace tilesim
