#pragma once

#include "support/yaml.hpp"
#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Pins a plan for the tiles, or one for the array.
void read_plan(const Yaml& plan, Operator& op);

}  // namespace tilesim
