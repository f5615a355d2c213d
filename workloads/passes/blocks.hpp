#pragma once

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Settles where the blocks of each MX tensor lie: along the channels that a matrix operator sums over, if
/// one reads it or a cast of it, or else along its last axis.
void assign_blocks(Graph& graph);

}  // namespace tilesim
