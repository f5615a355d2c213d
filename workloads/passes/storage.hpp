#pragma once

#include "models/arch/architecture.hpp"
#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Stores each scaled tensor as its codes and its tables, which become operands of its readers and results of
/// its cast. Packs a tensor of fewer bits than whole bytes, unless an operator that cannot open packs needs
/// it.
void store_in_parts(Graph& graph, const Architecture& arch);

}  // namespace tilesim
