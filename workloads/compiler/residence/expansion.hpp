// Asks the drivers for the ways to run one operator from one frontier: with its constants resident or
// streamed, and its results kept or spilled.
#pragma once

#include "workloads/compiler/residence/lattice.hpp"

namespace tilesim {

/// The terms say how a tile's SRAM is shared out.
struct Terms {
  int64_t arena_bytes = 0;
  double cycles_per_byte = 0;  ///< This is the price of code and of resident constants.
  size_t breadth = 1;          ///< This many plans are asked of a driver each time.
  bool assumes_prefetches = false;
  /// An input or a result may spill if it ever shares a tile with this many bytes of them, or else does not
  /// fit.
  int64_t crowded_bytes = 0;

  bool lets_spill(const TileGraph::Use& use) const { return !use.memory && use.crowd_bytes >= crowded_bytes; }
  double price_of(const Edge& edge, const TileGraph::Node& node) const {
    return real(edge.cycles(assumes_prefetches)) +
           cycles_per_byte * (real(edge.code_bytes()) / real(node.like_nodes) + real(edge.constant_bytes));
  }
};

struct Expansion {
  std::vector<Edge> edges;
  std::optional<OutOfMemory> least_need;  ///< This is of the whole arena, for the ways that do not fit.
};

/// Adds the edges to the lattice too.
Expansion expand(const TileGraph& graph, const Terms& terms, Lattice& lattice, int64_t time, size_t from);

LiveValue live_value(const TileGraph& graph, ValueId id, const Layout* layout);

}  // namespace tilesim
