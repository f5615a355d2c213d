#pragma once

#include <memory>

#include "workloads/compiler/tile_program.hpp"

namespace tilesim {

/// Plans a graph that does not fit with all its constants resident. Returns the fastest program found that
/// streams the largest of them. Throws DoesNotFit if the graph does not fit even with all of them streamed.
std::unique_ptr<TileProgram> plan_with_streaming(const Graph& graph, const Architecture& arch,
                                                 PlanCache& cache, const std::vector<bool>& on_tiles,
                                                 const std::vector<int64_t>& dram_addresses);

/// Returns whether the constants alone exceed the tiles' SRAM.
bool constants_exceed_sram(const Graph& graph, const Architecture& arch, const std::vector<bool>& on_tiles);

}  // namespace tilesim
