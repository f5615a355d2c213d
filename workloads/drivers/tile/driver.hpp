#pragma once

#include "workloads/drivers/plan.hpp"

namespace tilesim {

/// Hands the operator to the tiles' driver for its kind.
Outcome plan_on_tiles(const PlanRequest& request);

}  // namespace tilesim
