// Plans the tiles' operators in order, and decides on the way which inputs and results are in DRAM.
#pragma once

#include <variant>

#include "workloads/compiler/tile_graph.hpp"

namespace tilesim {

/// The terms say how a tile's SRAM is shared out. The arena holds what comes and goes: inputs, results and
/// scratch. Code and constants stay for the whole run, and have a price instead.
struct Terms {
  int64_t arena_bytes = 0;
  double cycles_per_byte = 0;
  std::vector<bool> streamed;  ///< These constants stay in DRAM. The index is a ValueId.

  bool operator==(const Terms&) const = default;
};

struct Step {
  const Operator* op = nullptr;  ///< This is the variant that runs.
  const TilePlan* plan = nullptr;
  // The driver was asked this.
  TileQuery query;
  int64_t budget_bytes = 0;
};

/// A draft has a plan for each operator and a layout for each value, but no addresses.
struct Draft {
  std::vector<Step> steps;
  std::vector<const Layout*>
      layouts;                  ///< The index is a ValueId. A value that the tiles do not use has none.
  std::vector<ValueId> owners;  ///< Each value lies in this value's buffer, which is usually its own.
};

/// Names the operator for which no plan was found, with the least that was missing.
struct Misfit {
  OperatorId op = 0;
  OutOfMemory out_of_memory;  ///< The needed bytes are those of the whole arena.
};

std::variant<Draft, Misfit> draft_for(const TileGraph& graph, const Terms& terms);

/// Asks the node's driver, with double buffers and, if memory is short, without.
const TileAnswer& answer_for(const TileGraph& graph, const TileGraph::Node& node, const Terms& terms,
                             Step& step);

}  // namespace tilesim
