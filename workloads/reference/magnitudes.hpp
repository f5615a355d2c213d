#pragma once

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Evaluates the graph, and returns the largest finite magnitude of each factor of a matrix operator, by its
/// value's number.
std::vector<double> measure_magnitudes(const Graph& graph, uint64_t seed);

}  // namespace tilesim
