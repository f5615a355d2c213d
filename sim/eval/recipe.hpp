#pragma once

#include <filesystem>
#include <string>
#include <vector>
#include "sim/run.hpp"

namespace tilesim {

/// A workload file for `folder` that wraps the options' workload, and converts it as `converted` is
/// converted, with no calibration. `written` are its operators before they were fused.
std::string recipe_text(const RunOptions& options, const std::vector<Operator>& written,
                        const Graph& converted, const std::filesystem::path& folder);

}  // namespace tilesim
