#pragma once

#include "workloads/drivers/plan.hpp"

namespace tilesim {

/// Plans conv, conv_transpose or matmul for the fewest cycles within the budget.
Outcome plan_matrix(const PlanRequest& request);

}  // namespace tilesim
