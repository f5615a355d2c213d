#pragma once

#include <filesystem>
#include <string>

#include "sim/run/run.hpp"

namespace tilesim {

/// Returns the text of a workload file to be saved in `folder`. The file wraps the options' workload, and
/// gives each operator the precision that it has in `graph`, which must be neither fused nor converted.
/// `attention_format` is what the attentions multiply in, or null if the graph has none.
std::string recipe_text(const RunOptions& options, const Graph& graph, const Format* attention_format,
                        const std::filesystem::path& folder);

}  // namespace tilesim
