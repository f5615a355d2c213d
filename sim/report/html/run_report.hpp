#pragma once

#include "sim/report/report.hpp"

namespace tilesim {

/// The report must have a profile.
std::string to_html(const Report& report);

}  // namespace tilesim
