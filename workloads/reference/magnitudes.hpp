#pragma once

#include <span>
#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Of the finite values.
double largest_magnitude(std::span<const double> values);

/// Evaluates the graph, and returns that for each factor of a matrix operator, by its value's number.
std::vector<double> measure_magnitudes(const Graph& graph, uint64_t seed);

}  // namespace tilesim
