#pragma once

#include "support/yaml.hpp"
#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Applies one item of a workload's `overrides`. Refuses an item or a key that applies to no operator.
void apply_override(const Yaml& item, Graph& graph);

/// Returns `format` if a workload can be converted to it, and throws otherwise.
const Format& convertible_format(const Format& format, const Location& where);

}  // namespace tilesim
