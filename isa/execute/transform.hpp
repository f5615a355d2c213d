#pragma once

#include <cstddef>

#include "isa/instructions.hpp"

namespace tilesim {

void execute_transform(const Transform& transform, std::byte* memory);

}  // namespace tilesim
