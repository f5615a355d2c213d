#pragma once

#include "sim/report/html/chart.hpp"
#include "sim/report/report.hpp"

namespace tilesim {

/// Operator i has the column from x = i to i + 1. As many columns are named as there is room for.
Chart layer_chart(const Report& report, ChartAxis y);

}  // namespace tilesim
