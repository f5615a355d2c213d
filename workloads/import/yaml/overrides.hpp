#pragma once

#include "support/yaml.hpp"
#include "workloads/graph/graph.hpp"

namespace tilesim {

/// One item of a workload's `overrides`. Refuses one that changes nothing.
void apply_override(const Yaml& item, Graph& graph);

/// A format that a workload can be converted to.
const Format& convertible_format(const Format& format, const Location& where);

}  // namespace tilesim
