#pragma once

#include <memory>

#include "workloads/compiler/tile_program.hpp"

namespace tilesim {

/// Plans the tiles with all constants resident in SRAM. Returns null if that does not fit.
std::unique_ptr<TileProgram> plan_resident(const Graph& graph, const Architecture& arch, PlanCache& cache,
                                           const std::vector<bool>& on_tiles,
                                           const std::vector<int64_t>& dram_addresses);

/// Plans a graph that does not fit with all its constants resident. Returns the fastest program found that
/// streams the largest of them. Throws DoesNotFit if the graph does not fit even with all of them streamed.
std::unique_ptr<TileProgram> plan_with_streaming(const Graph& graph, const Architecture& arch,
                                                 PlanCache& cache, const std::vector<bool>& on_tiles,
                                                 const std::vector<int64_t>& dram_addresses);

}  // namespace tilesim
