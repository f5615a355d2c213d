#pragma once

#include <functional>

#include "workloads/drivers/plan.hpp"

namespace tilesim {

/// A convolution's input or a matmul's second factor, if that lies somewhere already and its tensor does not
/// have the input channels last.
std::optional<size_t> transposable_input(const PlanRequest& request);

/// Spreads the input over the tiles once more, with its channels innermost, and has `plan_rest` plan from
/// there. Each element is then transposed once, and not by every tile that fetches it.
Outcome transposing_first(const PlanRequest& request,
                          const std::function<Outcome(const PlanRequest&)>& plan_rest);

}  // namespace tilesim
