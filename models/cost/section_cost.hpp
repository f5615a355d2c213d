#pragma once

#include <cstdint>
#include <vector>

#include "isa/instructions.hpp"
#include "models/arch/architecture.hpp"

namespace tilesim {

struct SectionCost {
  /// With every barrier taken as chip-wide. It is what the planner goes by.
  int64_t estimated_cycles = 0;
  /// The SRAM that instructions and descriptors take on each tile.
  std::vector<int64_t> code_bytes;

  int64_t most_code_bytes() const;
};

SectionCost section_cost(const Architecture& arch, const std::vector<Instruction>& instructions);

}  // namespace tilesim
