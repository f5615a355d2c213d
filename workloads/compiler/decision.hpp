#pragma once

#include <array>
#include <optional>
#include <string>

#include "workloads/graph/attributes.hpp"
#include "workloads/graph/hints.hpp"

namespace tilesim {

struct Assignment {
  Unit unit = Unit::host;
  std::string fallback;  ///< Why an accelerator did not take it, if that decided.
  /// Where there was a choice: the operator's own cycles on each unit that offers it.
  std::array<std::optional<int64_t>, unit_names.size()> estimates;
};

/// What the planner chose for an operator, and what it expects.
struct Decision {
  Assignment assignment;
  std::optional<PlanChoice> plan;
  std::optional<BlockChoice> blocks;
  int64_t estimated_cycles = 0;
  Names streamed;  ///< The constants that it reads from DRAM, because SRAM has no room for them.
};

}  // namespace tilesim
