#pragma once

#include <optional>
#include <vector>

#include "workloads/compiler/plan_cache.hpp"

namespace tilesim {

struct SramPlan {
  std::vector<PlannedOperator> operators;
  std::vector<int64_t> scratch_addresses;      ///< The index is an OperatorId.
  std::vector<std::optional<Layout>> layouts;  ///< The index is a ValueId. An unused value has no layout.
  std::vector<int64_t> addresses;              ///< The index is a ValueId.
};

/// Plans every operator and lays out the tiles' SRAM. `in_dram` marks the values that their readers fetch
/// from DRAM. `io_code_bytes` returns the size of a tile's code for loads and stores. Throws DoesNotFit.
SramPlan plan_sram(const Graph& graph, const Architecture& arch, PlanCache& cache,
                   const std::vector<bool>& in_dram,
                   const std::function<int64_t(const SramPlan&)>& io_code_bytes);

}  // namespace tilesim
