// Resolves `algorithm: auto` before the other passes, because only a direct convolution can fuse the
// operators that follow it.
#pragma once

#include "isa/program.hpp"
#include "workloads/compiler/plan_cache.hpp"
#include "workloads/passes/pipeline.hpp"

namespace tilesim {

bool has_auto_algorithms(const Graph& graph);

/// Gives each `auto` convolution the algorithm with which the whole graph is estimated to be fastest. The
/// estimate is never worse than with direct convolutions everywhere. Each version of the graph that is tried
/// goes through the passes with `context`.
void choose_algorithms(Graph& graph, const PassContext& context, PlanCache& cache);

/// Gives each `auto` convolution the algorithm that the program uses for it.
void adopt_algorithms(Graph& graph, const Program& program);

}  // namespace tilesim
