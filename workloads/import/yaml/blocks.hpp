#pragma once

#include "support/yaml.hpp"

namespace tilesim {

/// The workload's `ops`, with each use of a block written out, and with `inputs` in every item.
std::vector<Yaml> expanded_ops(const Yaml& workload);

}  // namespace tilesim
