#pragma once

#include "workloads/drivers/plan.hpp"

namespace tilesim {

/// Returns a planner for conv, conv_transpose or matmul.
Planner matrix_planner();

}  // namespace tilesim
