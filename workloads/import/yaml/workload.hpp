#pragma once

#include "support/presets.hpp"
#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Builds a graph from the document's tensors, blocks, operators and outputs.
Graph read_workload(const Document& document);

}  // namespace tilesim
