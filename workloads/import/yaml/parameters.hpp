#pragma once

#include "support/yaml.hpp"
#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Returns the seeded random weights of a conv, dense or batch_norm item that names only its input. Returns
/// an empty list for any other item.
std::vector<Value> seeded_parameters(const Yaml& item, std::string_view kind,
                                     const std::vector<TensorType>& inputs);

}  // namespace tilesim
