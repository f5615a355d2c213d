#pragma once

#include <functional>

#include "workloads/drivers/plan.hpp"

namespace tilesim {

/// Returns the operand index of a convolution's input or a matmul's second operand, if that operand already
/// has a layout on the tiles and does not have its input channels last.
std::optional<size_t> transposable_input(const PlanRequest& request);

/// Redistributes the input over the tiles with its channels innermost, and has `plan_rest` plan from that
/// layout. Each element is then transposed once, and not by every tile that fetches it.
Outcome transposing_first(const PlanRequest& request,
                          const std::function<Outcome(const PlanRequest&)>& plan_rest);

}  // namespace tilesim
