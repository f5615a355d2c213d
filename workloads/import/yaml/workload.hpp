#pragma once

#include <string>

#include "support/presets.hpp"
#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Its tensors, blocks, operators and outputs.
Graph read_workload(const Document& document);

}  // namespace tilesim
