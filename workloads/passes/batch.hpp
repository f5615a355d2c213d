#pragma once

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Sets the first axis of every input that has more than one axis. Rejects a graph that mixes samples: each
/// must keep its own rows of the first axis throughout.
void set_batch(Graph& graph, int64_t batch);

}  // namespace tilesim
