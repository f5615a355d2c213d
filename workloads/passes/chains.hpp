// Builds chains: runs of elementwise operators that become one expression.
#pragma once

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Merges elementwise operators of one shape into one, where nothing else reads the results between them.
void merge_elementwise(Graph& graph, uint64_t seed);

struct ChainOnValue {
  Chain chain;
  std::optional<ValueId> residual;
};

/// Returns the elementwise operator as a chain on this value, if it reads at most one more tensor, of the
/// same shape.
std::optional<ChainOnValue> chain_on(const Graph& graph, const Operator& op, ValueId source, uint64_t seed);

}  // namespace tilesim
