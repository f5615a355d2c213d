#pragma once

#include "support/yaml.hpp"
#include "workloads/import/onnx/node.hpp"

namespace tilesim {

ValueId look_up(const Scope& scope, const Yaml& name);

/// Refuses a name that is taken.
void declare(const Graph& graph, ValueId id, Scope& scope);

/// Appends one item of a workload's `ops`, and declares its results.
void read_operator(const Yaml& item, Scope& scope, Graph& graph);

/// The keys that an item of `ops` and one of `overrides` share: unit, partials and plan.
void read_choices(const Yaml& item, Operator& op, Names& warnings);

}  // namespace tilesim
