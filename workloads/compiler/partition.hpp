#pragma once

#include <deque>

#include "workloads/compiler/decision.hpp"
#include "workloads/compiler/dram_planner.hpp"
#include "workloads/drivers/planner.hpp"

namespace tilesim {

/// Says where each operator runs. With one accelerator, that takes all that it offers, and the host the rest.
/// With two, the units are chosen for the fewest cycles in all, with the transfers between the tiles and
/// DRAM.
class Partition {
 public:
  /// Refuses an operator that nothing offers.
  Partition(const Graph& graph, const Architecture& arch, DramPlanner& dram_planner);

  const std::vector<Assignment>& assignments() const { return assignments_; }
  /// For a graph that does not fit: bars the tiles to the operator there with the largest operands that could
  /// run elsewhere. False if there is none.
  bool evict_from_tiles();

 private:
  /// What it costs to bring a result onto the tiles or off them.
  struct CrossDeviceCopy {
    int64_t load_cycles = 0;
    int64_t even_store_cycles = 0;  ///< From the even spread that a load leaves.
    std::optional<Layout> layout;   ///< If the tiles compute it, or what it is a cast of.
    int64_t store_cycles = 0;       ///< From that.
  };

  void estimate(size_t index, DramPlanner& dram_planner, OperatorPlanner& tile_planner);
  void estimate_on_tiles(size_t index, OperatorPlanner& planner);
  int64_t total_cycles(const std::vector<Unit>& units) const;
  void improve(std::vector<Unit>& units) const;
  void choose();

  const Graph& graph_;
  const Architecture& arch_;
  std::vector<Assignment> assignments_;
  std::deque<std::vector<Operator>> variants_;
  std::vector<CrossDeviceCopy> cross_device_copies_;  ///< For each result.
};

}  // namespace tilesim
