#pragma once

#include <vector>
#include "workloads/graph/passes/scales.hpp"

namespace tilesim {

/// The graph in float64 with nothing narrowed. Returns its first output.
std::vector<double> evaluate_graph(const Graph& graph, uint64_t seed);

/// Evaluates it likewise, and adds the factors of its matrix operators to the observations.
void observe_factors(const Graph& graph, uint64_t seed, Observations& observations);

}  // namespace tilesim
