// The pictures of a run's page.
#pragma once

#include "sim/report/report.hpp"

namespace tilesim {

// Each is empty if the report has nothing for it.

std::string cycles_panel(const Report& report);
std::string energy_panel(const Report& report);
/// One for each accelerator.
std::string roofline_panels(const Report& report);
std::string tile_panels(const Report& report);
std::string error_panel(const Report& report);
std::string exponent_panel(const Report& report);

}  // namespace tilesim
