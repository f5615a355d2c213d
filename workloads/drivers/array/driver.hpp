#pragma once

#include "workloads/drivers/plan.hpp"

namespace tilesim {

/// Plans a contraction whose products run on the array, with the host doing the rest.
Outcome plan_on_array(const PlanRequest& request);

}  // namespace tilesim
