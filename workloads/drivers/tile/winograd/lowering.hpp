#pragma once

#include "workloads/drivers/plan.hpp"

namespace tilesim {

/// Lowers the convolution in steps of `chunk` patches. Its matrix products get the budget that remains.
Outcome lower_winograd(const PlanRequest& request, const PatchSteps& chunk);

}  // namespace tilesim
