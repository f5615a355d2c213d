#pragma once

#include <string>

#include "support/presets.hpp"
#include "workloads/graph/graph.hpp"

namespace tilesim {

Graph read_workload(const Document& document);

}  // namespace tilesim
