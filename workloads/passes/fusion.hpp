#pragma once

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Simplifies the operators whose parameters are constants. A batch norm gets one factor and one offset.
void precompute_parameters(Graph& graph, uint64_t seed);

/// Folds the batch norms, and the sums and products with constants, that follow a matrix operator into its
/// weights and its bias. Any operator that can clamp its result takes over the relu or clip after it.
void fuse_layers(Graph& graph, uint64_t seed);

/// Has each matrix operator do the cast that is the only reader of its result.
void fuse_casts(Graph& graph);

}  // namespace tilesim
