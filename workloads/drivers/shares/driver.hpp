#pragma once

#include "workloads/drivers/operator_plan.hpp"

namespace tilesim {

/// Plans any operator but a cast, a matrix operator and hbc. Every operand must be placed.
Outcome plan_vector(const PlanRequest& request);

}  // namespace tilesim
