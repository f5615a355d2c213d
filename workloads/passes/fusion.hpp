#pragma once

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Replaces the operators that add up to a norm, a GELU or a SiLU with that one. In an exported model it does
/// the same for attention. Someone who writes out its products by hand wants to see them.
void recognise_composites(Graph& graph, uint64_t seed);

/// Simplifies the operators whose parameters are constants. A batch norm gets one factor and one offset.
void precompute_parameters(Graph& graph, uint64_t seed);

/// Folds the batch norms, and the sums and products with constants, that follow a matrix operator into its
/// weights and its bias. A relu or a clip is fused into the operator before it, if that can clamp.
void fuse_layers(Graph& graph, uint64_t seed);

/// Merges chains of elementwise operators. One that reads only a matrix operator's result joins its epilogue.
/// If `takes_residuals`, such a chain may read a second tensor.
void fuse_elementwise(Graph& graph, uint64_t seed, bool takes_residuals);

/// Fuses a cast into the matrix operator before it, if the cast is the only reader of that result.
void fuse_casts(Graph& graph);

}  // namespace tilesim
