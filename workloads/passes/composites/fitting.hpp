// Declares the passes that fit an attention to its neighbours and to the chip.
#pragma once

#include "models/arch/architecture.hpp"
#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Lets each attention do the work of the operators around it: those that repeat the heads of k and v, and
/// those that swap heads and tokens. A constant mask that hides just the keys ahead makes it causal.
void simplify_attentions(Graph& graph, uint64_t seed);

/// Takes each attention that the tiles will not run apart into products and a softmax, which any unit can
/// run. Gives the others, if they are causal, the positions of their tokens.
void lower_attentions(Graph& graph, const Architecture& arch);

}  // namespace tilesim
