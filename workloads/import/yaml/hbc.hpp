#pragma once

#include "workloads/import/yaml/operators.hpp"

namespace tilesim {

/// Sets an hbc operator's parameters, and adds the operands that the item names outside `inputs`.
void read_hbc(const Yaml& item, const Scope& scope, Operator& op);

}  // namespace tilesim
