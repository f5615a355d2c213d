#pragma once

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Sets the first axis of every input that has more than one axis. Refuses a graph whose outputs do not
/// follow.
void set_batch(Graph& graph, int64_t batch);

}  // namespace tilesim
