// Chooses between the tiles and the units that work in DRAM, for the fewest cycles in all.
#pragma once

#include "workloads/compiler/decision.hpp"
#include "workloads/graph/graph.hpp"

namespace tilesim {

/// These are the cycles that it takes to bring a result onto the tiles or off them.
struct CopyCosts {
  int64_t load_cycles = 0;
  int64_t even_store_cycles = 0;  ///< This starts from the even layout that a load leaves.
  int64_t store_cycles = 0;       ///< This starts from the layout in which the tiles compute it.
};

/// Returns the tiles, or the faster of the other two units, as far as the operator has an estimate there.
Unit preferred_unit(const Assignment& assignment, bool wants_tiles);

/// Returns a unit for each operator. The search is local: it starts from all on the tiles and from none.
std::vector<Unit> choose_units(const Graph& graph, const std::vector<Assignment>& assignments,
                               const std::vector<CopyCosts>& copies);

}  // namespace tilesim
