#pragma once

#include "support/yaml.hpp"
#include "workloads/import/onnx/node.hpp"

namespace tilesim {

ValueId look_up(const Scope& scope, const Yaml& name);

/// Adds the value to the scope, and refuses a name that is already taken.
void declare(const Graph& graph, ValueId id, Scope& scope);

/// Appends one item of a workload's `ops`, and declares its results.
void read_operator(const Yaml& item, Scope& scope, Graph& graph);

/// Reads the keys that items of `ops` and of `overrides` have in common: unit, partials and plan.
void read_choices(const Yaml& item, Operator& op, Names& warnings);

}  // namespace tilesim
