#pragma once

#include <map>

#include "support/yaml.hpp"
#include "workloads/graph/graph.hpp"

namespace tilesim {

/// The tensors and results that are defined so far.
using Scope = std::map<std::string, ValueId>;

ValueId look_up(const Scope& scope, const Yaml& name);

/// One item of a workload's `ops`.
Operator read_operator(const Yaml& item, const Scope& scope);

}  // namespace tilesim
