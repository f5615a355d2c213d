#pragma once

#include "workloads/drivers/plan.hpp"

namespace tilesim {

/// The convolution in steps of `chunk` patches, with its matrix products planned within what the rest leaves
/// of the budget.
Outcome lower_winograd(const PlanRequest& request, const PatchSteps& chunk);

}  // namespace tilesim
