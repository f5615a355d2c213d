#pragma once

#include <array>
#include <optional>
#include <string>

#include "workloads/drivers/division.hpp"
#include "workloads/graph/attributes.hpp"
#include "workloads/graph/hints.hpp"

namespace tilesim {

struct Assignment {
  Unit unit = Unit::host;
  std::string fallback;  ///< If an accelerator could not take the operator, this says why.
  /// If there is a choice of units, each that can run the operator has its cycles here, without transfers.
  std::array<std::optional<int64_t>, unit_names.size()> estimates;
};

/// A decision records what the planner chose for an operator, and how many cycles it expects.
struct Decision {
  Assignment assignment;
  std::optional<PlanChoice> plan;
  std::optional<BlockChoice> blocks;
  std::optional<Division> division;
  bool is_pinned = false;           ///< The workload gave the plan or the blocks.
  bool is_forced_by_habit = false;  ///< tiles.stationary_constants has fixed the order of the operands.
  int64_t estimated_cycles = 0;
  Names streamed;  ///< The tiles read these constants from DRAM.
  Names spilled;   ///< They read these other operands from DRAM, or write these results there.
};

}  // namespace tilesim
