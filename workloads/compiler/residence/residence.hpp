// Decides what lives where: searches for the terms under which the tiles' program fits and is fastest.
#pragma once

#include "workloads/compiler/tiles/tile_program.hpp"

namespace tilesim {

/// Says why the tiles cannot run their operators.
struct Refusal {
  OperatorId op = 0;
  std::string message;
};

std::variant<TileProgram, Refusal> plan_tiles(const Graph& graph, const std::vector<bool>& on_tiles,
                                              PlanCache& cache, const Sharing& sharing);

}  // namespace tilesim
