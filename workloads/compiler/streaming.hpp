#pragma once

#include <memory>

#include "workloads/compiler/tile_program.hpp"

namespace tilesim {

/// For a graph that does not fit with all its constants resident: the fastest program found that streams the
/// largest of them. Throws DoesNotFit if it does not even fit with all of them streamed.
std::unique_ptr<TileProgram> plan_with_streaming(const Graph& graph, const Architecture& arch,
                                                 PlanCache& cache, const std::vector<bool>& on_tiles,
                                                 const std::vector<int64_t>& dram_addresses);

/// Whether the constants alone are more than the tiles hold.
bool constants_exceed_sram(const Graph& graph, const Architecture& arch, const std::vector<bool>& on_tiles);

}  // namespace tilesim
