// These functions draw the panels of a run's HTML report.
#pragma once

#include "sim/report/html/chart.hpp"
#include "sim/report/report.hpp"

namespace tilesim {

/// Operator i has the column from x = i to i + 1. As many columns are named as there is room for.
Chart layer_chart(const Report& report, ChartAxis y);

// Each function below returns an empty string if the report has no data for its panel.

std::string cycles_panel(const Report& report);
std::string energy_panel(const Report& report);
/// Returns one panel for each accelerator.
std::string roofline_panels(const Report& report);
std::string tile_panels(const Report& report);
/// Returns one panel for each network of a mesh or a torus.
std::string link_panels(const Report& report);
std::string error_panel(const Report& report);
std::string exponent_panel(const Report& report);

}  // namespace tilesim
