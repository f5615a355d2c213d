// Chooses between the tiles and the units that work in DRAM, for the fewest total cycles.
#pragma once

#include "workloads/compiler/decision.hpp"
#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Copy costs are the cycles that it takes to move a result onto the tiles or off them.
struct CopyCosts {
  int64_t load_cycles = 0;
  int64_t even_store_cycles = 0;  ///< This store starts from the even layout that a load leaves.
  int64_t store_cycles = 0;       ///< This store starts from the layout that the tiles compute in.
};

/// Returns the tiles if they are wanted and have an estimate, or if no other unit has one. Otherwise returns
/// the faster of the array and the host.
Unit preferred_unit(const Assignment& assignment, bool wants_tiles);

/// Returns a unit for each operator, by local search from two starts: all operators on the tiles, and none.
std::vector<Unit> choose_units(const Graph& graph, const std::vector<Assignment>& assignments,
                               const std::vector<CopyCosts>& copies);

}  // namespace tilesim
