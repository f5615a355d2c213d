// Better hardware should never be slower. This finds the points of a sweep that are.
#pragma once

#include "sim/sweep/results.hpp"

namespace tilesim {

/// Sets each point's `faster_with_less`. One point has less than another if it has no more of any resource,
/// no less of any delay or overhead, and the same value of every other key.
void mark_points_that_less_beats(std::vector<PointResult>& results);

}  // namespace tilesim
