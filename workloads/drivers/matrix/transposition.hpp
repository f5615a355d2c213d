#pragma once

#include <functional>
#include "workloads/drivers/operator_plan.hpp"

namespace tilesim {

/// Whether the operator is a convolution whose input lies somewhere already.
bool can_transpose_first(const PlanRequest& request);

/// Spreads the input over the tiles once more, with its channels innermost, and has `plan_rest` plan from
/// there. Each element is then transposed once, and not by every tile that fetches it.
Outcome transposing_first(const PlanRequest& request,
                          const std::function<Outcome(const PlanRequest&)>& plan_rest);

}  // namespace tilesim
