#pragma once

#include <string>
#include "workloads/graph/graph.hpp"

namespace tilesim {

/// A preset, or a file of the kind that its extension says. Only a topology takes a format.
Graph load_workload(const std::string& name_or_path, const Format* format);

}  // namespace tilesim
