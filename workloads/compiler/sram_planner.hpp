#pragma once

#include <optional>
#include <vector>

#include "workloads/compiler/plan_cache.hpp"

namespace tilesim {

struct SramPlan {
  std::vector<PlannedOperator> operators;
  std::vector<int64_t> scratch_addresses;      ///< For each operator.
  std::vector<std::optional<Layout>> layouts;  ///< For each value; none for a tensor that nothing uses.
  std::vector<int64_t> addresses;              ///< For each value.
};

/// Plans every operator and lays out the tiles' memory. `in_dram` says of each value whether its readers
/// fetch it from there. `io_code_bytes` gives the code that loading and storing the placed tensors takes on a
/// tile. Throws DoesNotFit.
SramPlan plan_sram(const Graph& graph, const Architecture& arch, PlanCache& cache,
                   const std::vector<bool>& in_dram,
                   const std::function<int64_t(const SramPlan&)>& io_code_bytes);

}  // namespace tilesim
