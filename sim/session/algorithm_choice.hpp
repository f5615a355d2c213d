// Settles `algorithm: auto` before the other passes, because only a direct convolution can fuse what follows
// it.
#pragma once

#include "isa/program.hpp"
#include "workloads/compiler/plan_cache.hpp"
#include "workloads/passes/pipeline.hpp"

namespace tilesim {

bool has_open_algorithms(const Graph& graph);

/// Gives each such convolution the algorithm with which the whole graph is estimated to be fastest. That is
/// never slower than the direct one everywhere. Each version that is tried goes through the passes with
/// `context`.
void choose_algorithms(Graph& graph, const PassContext& context, PlanCache& cache);

/// Gives each such convolution the algorithm that the program has for it.
void adopt_algorithms(Graph& graph, const Program& program);

}  // namespace tilesim
