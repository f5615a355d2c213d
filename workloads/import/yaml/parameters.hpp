#pragma once

#include "support/yaml.hpp"
#include "workloads/graph/graph.hpp"

namespace tilesim {

/// The seeded constants of a conv, a dense or a batch_norm that is given only its input. Empty for any other
/// item.
std::vector<Value> seeded_parameters(const Yaml& item, std::string_view kind,
                                     const std::vector<TensorType>& inputs);

}  // namespace tilesim
