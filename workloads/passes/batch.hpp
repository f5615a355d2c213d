#pragma once

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Sets the first axis of every input that has more than one axis. Refuses a graph in which the samples do
/// not stay apart, each in its own rows of the first axis.
void set_batch(Graph& graph, int64_t batch);

}  // namespace tilesim
