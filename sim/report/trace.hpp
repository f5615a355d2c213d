#pragma once

#include "sim/report/report.hpp"

namespace tilesim {

/// Returns the report's profile in Chrome's trace format, which Perfetto opens.
std::string to_trace(const Report& report);

}  // namespace tilesim
