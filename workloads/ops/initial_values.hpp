#pragma once

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Returns what the host writes to DRAM for an input or a constant. A transformed filter is computed here.
Tensor initial_values(const Graph& graph, ValueId id, uint64_t seed);

/// Returns the operator's log2 scale as the workload gives it, even if it is out of range.
int64_t log2_scale_of(const Graph& graph, const Operator& op, uint64_t seed);

/// Rejects values of inputs and constants that the operator would misread.
void check_values(const Graph& graph, const Operator& op, uint64_t seed);

}  // namespace tilesim
