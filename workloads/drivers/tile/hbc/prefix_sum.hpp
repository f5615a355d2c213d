#pragma once

#include "workloads/drivers/plan.hpp"
#include "workloads/drivers/tile/hbc/owners.hpp"

namespace tilesim {

/// Writes the exclusive prefix sum of `lengths` to `starts`. The lengths must be zero past the last element.
void emit_prefix_sum(KernelBuilder& code, const Owners& owners, const Typed& lengths, const Typed& starts);

}  // namespace tilesim
