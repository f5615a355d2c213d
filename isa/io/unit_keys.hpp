// These functions read what unit files and the C library's descriptions have in common.
#pragma once

#include <string>

#include "isa/numerics/flags.hpp"
#include "isa/numerics/format.hpp"
#include "support/yaml.hpp"

namespace tilesim {

/// Returns one of tilesim's formats, or an integer from int2 to uint32, which RTL may have but no tensor
/// does.
const Format& port_format(const std::string& name, const Location& where);

/// Reads the map's `tininess`, which is optional.
Tininess read_tininess(const Yaml& map);

}  // namespace tilesim
