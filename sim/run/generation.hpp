#pragma once

#include "sim/run/run.hpp"

namespace tilesim {

/// Runs a language model's prompt, and decodes the new tokens. The graph must not have been through the
/// passes.
Report generate(Graph model, const Architecture& arch, const RunOptions& options);

}  // namespace tilesim
