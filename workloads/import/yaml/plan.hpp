#pragma once

#include "support/yaml.hpp"
#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Pins a plan for the tiles, the array or the host.
void read_plan(const Yaml& plan, Operator& op, Names& warnings);

/// Only matrix operators take an accelerator's plan. The others take only an empty plan or the host's.
bool takes_plan(const Operator& op, const Yaml& plan);

}  // namespace tilesim
