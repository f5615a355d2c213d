#pragma once

#include "workloads/import/yaml/operators.hpp"

namespace tilesim {

/// Sets the parameters, and adds the operands that the item names under keys of their own.
void read_hbc(const Yaml& item, const Scope& scope, Operator& op);

}  // namespace tilesim
