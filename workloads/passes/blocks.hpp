#pragma once

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Chooses the axis along which each scaled tensor's blocks run. If a matrix operator reads the tensor or a
/// cast of it, they run along the reduction channels, and otherwise along the last axis.
void assign_blocks(Graph& graph);

}  // namespace tilesim
