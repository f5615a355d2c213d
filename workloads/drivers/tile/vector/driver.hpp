#pragma once

#include "workloads/drivers/plan.hpp"

namespace tilesim {

/// Plans the vector operators, and casts to an MX format. Every operand must be placed.
Outcome plan_vector(const PlanRequest& request);

}  // namespace tilesim
