#pragma once

#include <string>

#include "sim/report/report.hpp"

namespace tilesim {

/// Each is followed by an empty line. Nothing for a run without a diagnosis.
std::string diagnosis_tables(const Report& report);

}  // namespace tilesim
