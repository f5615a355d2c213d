// Runs the passes that take a graph from its importer to the compiler, in order.
#pragma once

#include <functional>
#include <span>

#include "models/arch/architecture.hpp"
#include "workloads/reference/whole_graph.hpp"

namespace tilesim {

struct PassContext {
  uint64_t seed = 0;
  const Architecture* arch = nullptr;  ///< If this is null, the passes that need an architecture do nothing.
  /// Scales do not affect cycles, so a graph that is only timed can clear this. It is then calibrated only if
  /// the scales decide which converted tensors are shared.
  bool needs_scales = true;
  /// Gathers the statistics that scales are chosen from. By default the graph is evaluated on its own inputs.
  std::function<Observations(const Graph&)> observe;
  /// Resolves `algorithm: auto`, which requires the compiler's estimates or a stored program.
  std::function<void(Graph&)> settle_algorithms;
  std::function<void(std::string_view pass, const Graph&)> after_each;
};

struct Pass {
  std::string_view name;
  void (*run)(Graph& graph, const PassContext& context);
};

std::span<const Pass> all_passes();

/// Returns the passes that a graph still needs if it is fused and converted already.
std::span<const Pass> passes_after_conversion();

void run_passes(Graph& graph, const PassContext& context, std::span<const Pass> passes = all_passes());

/// Calibrates a copy of the graph, and gives the graph's contractions the scales and the smoothing factors
/// that it gets. Any graph with those hints then has the same weights. Returns the converted copy.
Graph fix_precisions(Graph& graph, const PassContext& context);

}  // namespace tilesim
