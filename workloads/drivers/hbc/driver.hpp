#pragma once

#include "workloads/drivers/operator_plan.hpp"

namespace tilesim {

/// Plans histogram binning calibration. Every operand must be placed.
Outcome plan_hbc(const PlanRequest& request);

}  // namespace tilesim
