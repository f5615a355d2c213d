#pragma once

#include "sim/pages/chart.hpp"
#include "sim/report.hpp"

namespace tilesim {

/// Operator i has the column from i to i + 1. As many are named as there is room for.
Chart layer_chart(const Report& report, ChartAxis y);

}  // namespace tilesim
