#pragma once

#include <string>

#include "models/arch/architecture.hpp"
#include "support/presets.hpp"
#include "support/text.hpp"

namespace tilesim {

/// Reads a preset or a file with all that it extends, then applies `settings`, each KEY=VALUE.
Architecture load_architecture(const std::string& name_or_path, const Names& settings = {});

}  // namespace tilesim
