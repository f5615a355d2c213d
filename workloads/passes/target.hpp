// Declares the passes that fit a converted graph to an architecture.
#pragma once

#include "models/arch/architecture.hpp"
#include "models/arch/modes.hpp"
#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Returns the two operands of a contraction's or an attention's products, as the matrix unit must take them.
std::array<Factor, 2> factors_of(const Graph& graph, const Operator& op);

/// Gives each contraction and attention the partials that its hints ask for, or else those that the tiles
/// prefer.
void choose_partials(Graph& graph, const Architecture& arch);

/// Gives a transformed filter to each convolution that may use Winograd's algorithm and has constant weights.
void add_transformed_filters(Graph& graph);

/// Adds a constant operand of scales to each contraction that is quantized or has per-channel scales.
void add_scale_tensors(Graph& graph);

}  // namespace tilesim
