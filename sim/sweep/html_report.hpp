#pragma once

#include "sim/sweep/results.hpp"

namespace tilesim {

std::string to_page(const Sweep& sweep, const std::vector<PointResult>& results);

}  // namespace tilesim
