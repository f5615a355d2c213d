#pragma once

#include <variant>

#include "workloads/compiler/residence/expansion.hpp"

namespace tilesim {

/// Names the operator for which no plan was found, with the least that the arena would need.
struct Misfit {
  OperatorId op = 0;
  OutOfMemory need;
};

/// Goes through the operators once, and extends the lattice from the few most promising frontiers before
/// each. Returns the path with the lowest price that it has seen.
std::variant<Path, Misfit> beam_search(const TileGraph& graph, Terms terms, Lattice& lattice);

}  // namespace tilesim
