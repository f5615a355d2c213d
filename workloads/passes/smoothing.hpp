#pragma once

#include "workloads/graph/graph.hpp"
#include "workloads/reference/whole_graph.hpp"

// Moves range from the channels of a narrow input to the weights, as SmoothQuant does (Xiao et al., 2023).

namespace tilesim {

inline constexpr double largest_smoothing_factor = 0x1p14;

/// Returns whether some operator asks for smoothing, and has no factors yet.
bool lacks_smoothing_factors(const Graph& graph);

/// Channel j gets the factor max|x_j|^alpha / max|w_j|^(1 - alpha), over all the weights that meet the input.
/// The input is divided by it in the norm that computes it, or else by a product of its own. Without
/// observations the factors are 1, which takes the same cycles.
void smooth_operands(Graph& graph, const Observations& observations, uint64_t seed);

}  // namespace tilesim
