#pragma once

#include "support/presets.hpp"

namespace tilesim {

/// Translates a SCALE-Sim configuration file into the equivalent architecture file. Settings that are not
/// modelled add warnings.
Document read_scalesim_config(const std::filesystem::path& path, Names& warnings);

}  // namespace tilesim
