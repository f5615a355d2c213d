#pragma once

#include "workloads/compiler/plan_cache.hpp"

namespace tilesim {

/// Says which results stay in the array's activation buffer, and where.
struct ActivationBuffer {
  std::map<ValueId, int64_t> offsets;
  int64_t bytes = 0;  ///< This is the whole buffer, or zero if nothing stays.
};

/// Chooses among the results that only the array's jobs write and read, and plans their operators anew.
/// `plans` has an entry for each operator, which is empty for one on the tiles.
ActivationBuffer keep_results(const Graph& graph, PlanCache& cache,
                              std::vector<std::optional<PlannedOperator>>& plans);

}  // namespace tilesim
