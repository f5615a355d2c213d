#pragma once

#include "sim/sweep/results.hpp"

namespace tilesim {

std::string to_html(const Sweep& sweep, const std::vector<PointResult>& results);

}  // namespace tilesim
