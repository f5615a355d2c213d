#pragma once

#include "workloads/drivers/plan.hpp"

namespace tilesim {

/// Returns the operand index of a convolution's input or a matmul's second operand, if that operand already
/// has a layout and does not have its input channels last. An operand that is stored in parts is never
/// transposed, nor is one of a product within another operator.
std::optional<size_t> transposable_input(const PlanRequest& request);

/// Returns a planner that redistributes the input over the tiles with its channels innermost, and has `rest`
/// plan from that layout. Each element is then transposed once, and not by every tile that fetches it.
Planner transposing_first(Planner rest);

}  // namespace tilesim
