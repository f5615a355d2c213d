#pragma once

#include "workloads/compiler/decision.hpp"
#include "workloads/compiler/plan_cache.hpp"
#include "workloads/compiler/unit_search.hpp"

namespace tilesim {

/// Assigns each operator to a unit. A single accelerator takes all that it supports, and the host the rest.
/// With two, the units are chosen for the fewest total cycles, including transfers between tiles and DRAM.
class Partition {
 public:
  /// Rejects an operator that no unit supports.
  Partition(const Graph& graph, const Architecture& arch, PlanCache& cache);

  const std::vector<Assignment>& assignments() const { return assignments_; }
  /// Makes room in a graph that does not fit, by evicting from the tiles the operator with the largest
  /// operands that can run elsewhere (several, in a large graph). Returns false if there is none.
  bool evict_from_tiles();

 private:
  void estimate(OperatorId index, PlanCache& cache);
  void estimate_on_tiles(OperatorId index, PlanCache& cache);
  void choose();

  const Graph& graph_;
  const Architecture& arch_;
  std::vector<Assignment> assignments_;
  std::vector<CopyCosts> copies_;
  std::vector<std::optional<Layout>> layouts_;  ///< A result has a layout if the tiles can compute it.
  size_t evicted_ = 0;
};

}  // namespace tilesim
