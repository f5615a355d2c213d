#pragma once

#include "workloads/drivers/plan.hpp"

namespace tilesim {

/// Each tile casts its share where it lies. Every operand must be placed.
OperatorPlan plan_cast(const PlanRequest& request);

}  // namespace tilesim
