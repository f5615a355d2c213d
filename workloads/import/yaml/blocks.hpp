#pragma once

#include "support/yaml.hpp"

namespace tilesim {

/// Returns the workload's `ops`, with every use of a block expanded and `inputs` filled in for every item.
std::vector<Yaml> expanded_ops(const Yaml& workload);

}  // namespace tilesim
