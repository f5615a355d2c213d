#pragma once

#include <string>
#include <vector>

#include "sim/report/report.hpp"

namespace tilesim {

bool uses_unit(const Report& report, Unit unit);
bool uses_only_tiles(const Report& report);

/// Returns the activities that the units which ran can spend cycles on.
std::vector<Activity> shown_activities(const Report& report);

/// The table has a row for each operator, and one for their total.
std::string operator_table(const Report& report);

}  // namespace tilesim
