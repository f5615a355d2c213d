#pragma once

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Returns a copy of the operator for each algorithm it can use, with the operands that algorithm reads.
std::vector<Operator> variants_of(const Graph& graph, const Operator& op, Unit unit);

inline bool suits_winograd_on_tiles(const Operator& conv) {
  return !conv.has_channels_last() && !conv.epilogue.clamp.clamps();
}

/// Returns whether the tiles' driver chooses this operand's layout, if it is a constant that has none yet.
bool driver_places(const Graph& graph, const Operator& variant, size_t operand);

}  // namespace tilesim
