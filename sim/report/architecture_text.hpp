#pragma once

#include <string>

#include "models/arch/architecture.hpp"

namespace tilesim {

/// Returns a complete architecture file, with the peak rates and each key's unit and meaning as comments.
std::string to_commented_yaml(Architecture arch);

}  // namespace tilesim
