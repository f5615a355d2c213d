// Chooses between the tiles and the units that work in DRAM, for the fewest total cycles.
#pragma once

#include "workloads/compiler/decision.hpp"
#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Returns the tiles if they are wanted and have an estimate, or if no other unit has one. Otherwise returns
/// the faster of the array and the host.
Unit preferred_unit(const Assignment& assignment, bool wants_tiles);

/// Returns a unit for each operator, by local search from two starts: all operators on the tiles, and none.
/// `copy_cycles` has the time that the tiles take to load or store each value. A result that another unit
/// computes or reads is in DRAM, so each of the tiles' operators that touches it pays that time.
std::vector<Unit> choose_units(const Graph& graph, const std::vector<Assignment>& assignments,
                               const std::vector<int64_t>& copy_cycles);

}  // namespace tilesim
