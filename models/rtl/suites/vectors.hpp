#pragma once

#include <filesystem>

#include "models/rtl/suites/suites.hpp"

namespace tilesim {

/// Writes the cases and the model's answers for $readmemh, one word per line. Returns the number of cases.
int64_t write_vectors(const RtlUnit& unit, const SuitePlan& plan, const std::filesystem::path& path);

}  // namespace tilesim
