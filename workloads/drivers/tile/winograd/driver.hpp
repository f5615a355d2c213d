#pragma once

#include "workloads/drivers/plan.hpp"

namespace tilesim {

/// Plans a 3x3 convolution by Winograd's algorithm, in as many steps as its transformed tensors need. The
/// second operand is the transformed filter if the operator has one; all others must already have a layout.
Planner winograd_planner();

}  // namespace tilesim
