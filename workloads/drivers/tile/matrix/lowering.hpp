#pragma once

#include <memory>

#include "workloads/drivers/tile/matrix/geometry.hpp"

namespace tilesim {

/// The plan that emits this geometry's instructions, not yet measured.
OperatorPlan lower(const std::shared_ptr<const MatrixProblem>& problem, Geometry geometry);

}  // namespace tilesim
