#pragma once

#include "workloads/compiler/tiles/tile_graph.hpp"

namespace tilesim {

/// A step is one operator with its plan.
struct Step {
  const TileGraph::Variant* variant = nullptr;
  const TilePlan* plan = nullptr;  ///< A cast of a constant has no plan until the constant has a layout.

  const Operator& op() const { return variant->op; }
  bool operator==(const Step&) const = default;
};

/// A draft has a plan for each operator and a layout for each value, but no addresses.
struct Draft {
  std::vector<Step> steps;
  // The index of the next two is a ValueId.
  std::vector<const Layout*> layouts;  ///< A value that the tiles do not use has none.
  std::vector<ValueId> owners;         ///< Each value lies in this value's buffer, which is usually its own.
};

/// Collects the layouts that the steps have chosen, and plans the casts of constants in those.
Draft draft_of(const TileGraph& graph, std::vector<Step> steps);

}  // namespace tilesim
