#pragma once

#include "workloads/compiler/activation_buffer.hpp"
#include "workloads/compiler/tiles/tile_program.hpp"

namespace tilesim {

/// A partition gives each operator a unit and a plan.
struct Partition {
  std::vector<Assignment> assignments;
  std::vector<std::optional<PlannedOperator>> dram_plans;  ///< An operator on the tiles has no plan here.
  std::optional<TileProgram> tiles;
  ActivationBuffer activations;

  int64_t estimated_cycles() const;
};

/// A single accelerator takes all that it supports, and the host the rest. With two, the graph is planned for
/// each alone and for mixes of them, and the fastest is kept. Throws an InputError if no unit supports an
/// operator, and DoesNotFit if memory runs out.
Partition partition_of(const Graph& graph, PlanCache& cache, const Sharing& sharing);

}  // namespace tilesim
