#pragma once

#include "workloads/drivers/plan.hpp"

namespace tilesim {

/// Returns a planner that runs attention in blocks of queries and keys, with a running softmax.
Planner attention_planner();

}  // namespace tilesim
