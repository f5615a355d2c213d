#pragma once

#include "support/presets.hpp"

namespace tilesim {

/// One of SCALE-Sim's configuration files, as the architecture file that says the same. Settings that are not
/// modelled add warnings.
Document read_scalesim_config(const std::filesystem::path& path, Names& warnings);

}  // namespace tilesim
