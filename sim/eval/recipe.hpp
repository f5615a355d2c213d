#pragma once

#include <filesystem>
#include <string>

#include "sim/run/run.hpp"

namespace tilesim {

/// A workload file for `folder` that wraps the options' workload, and gives each operator the precision that
/// it has in `graph`, which is neither fused nor converted.
std::string recipe_text(const RunOptions& options, const Graph& graph, const std::filesystem::path& folder);

}  // namespace tilesim
