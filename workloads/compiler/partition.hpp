#pragma once

#include "workloads/compiler/decision.hpp"
#include "workloads/compiler/plan_cache.hpp"
#include "workloads/compiler/unit_search.hpp"

namespace tilesim {

/// Says where each operator runs. With one accelerator, that takes all that it offers, and the host the rest.
/// With two, the units are chosen for the fewest cycles in all, with the transfers between the tiles and
/// DRAM.
class Partition {
 public:
  /// Refuses an operator that nothing offers.
  Partition(const Graph& graph, const Architecture& arch, PlanCache& cache);

  const std::vector<Assignment>& assignments() const { return assignments_; }
  /// For a graph that does not fit: bars the tiles to the operator there with the largest operands that could
  /// run elsewhere. False if there is none.
  bool evict_from_tiles();

 private:
  void estimate(OperatorId index, PlanCache& cache);
  void estimate_on_tiles(OperatorId index, PlanCache& cache);
  void choose();

  const Graph& graph_;
  const Architecture& arch_;
  std::vector<Assignment> assignments_;
  std::vector<CopyCosts> copies_;
  std::vector<std::optional<Layout>> layouts_;  ///< A result has one if the tiles can compute it.
  size_t evicted_ = 0;
};

}  // namespace tilesim
