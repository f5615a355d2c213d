#pragma once

#include "workloads/drivers/tile/matrix/geometry.hpp"

namespace tilesim {

Plan lower(const MatrixProblem& problem, Geometry geometry);

}  // namespace tilesim
