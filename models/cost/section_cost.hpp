#pragma once

#include <cstdint>
#include <vector>

#include "isa/instructions.hpp"
#include "models/arch/architecture.hpp"

namespace tilesim {

struct SectionCost {
  /// The planner decides by this estimate, which treats every barrier as chip-wide.
  int64_t estimated_cycles = 0;
  /// Each entry is the SRAM that instructions and transfer descriptors take on one tile.
  std::vector<int64_t> code_bytes;

  int64_t most_code_bytes() const;
};

SectionCost section_cost(const Architecture& arch, const std::vector<Instruction>& instructions);

}  // namespace tilesim
