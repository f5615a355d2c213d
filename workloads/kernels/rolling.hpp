#pragma once

#include <vector>

#include "isa/instructions.hpp"

namespace tilesim {

/// Does the reverse of unrolled(). Each instruction of `runs` has one iteration, and those do not descend.
/// Instructions become one if they recur in every iteration or every other one, and differ only in addresses
/// that advance evenly.
std::vector<Instruction> rolled(std::vector<Instruction> runs);

}  // namespace tilesim
