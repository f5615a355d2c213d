// The Highway kernels behind mac.hpp.
#pragma once

#include "isa/numerics/mac.hpp"

namespace tilesim {

void ipu_multiply_panel(const PanelProduct& product);

}  // namespace tilesim
