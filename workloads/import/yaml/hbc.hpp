#pragma once

#include "workloads/import/yaml/operators.hpp"

namespace tilesim {

/// Appends the tensors that the item names under keys of their own to `inputs`.
HbcAttributes read_hbc(const Yaml& item, const Scope& scope, std::vector<ValueId>& inputs);

}  // namespace tilesim
