// Settles `algorithm: auto` before the passes, because only a direct convolution can take over what follows
// it.
#pragma once

#include <functional>

#include "isa/program.hpp"
#include "models/arch/architecture.hpp"
#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Fuses and converts a graph, as far as its timing needs.
using TimingPasses = std::function<Graph(Graph)>;

/// Gives each such convolution the algorithm with which the whole graph is estimated to be fastest. That is
/// never slower than the direct one everywhere.
void choose_algorithms(Graph& graph, const Architecture& arch, const TimingPasses& passes);

/// Gives each the algorithm that a stored program has for it.
void adopt_algorithms(Graph& graph, const Architecture& arch, const Program& program,
                      const TimingPasses& passes);

}  // namespace tilesim
