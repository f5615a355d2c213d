#include "sim/session/rehearsal.hpp"

#include <utility>

#include "sim/session/algorithm_choice.hpp"
#include "support/parallel.hpp"
#include "workloads/compiler/compiler.hpp"
#include "workloads/passes/scales.hpp"

namespace tilesim {
namespace {

void rehearse(Graph graph, uint64_t seed, std::span<const Pass> passes, PlanCache& cache) {
  try {
    run_passes(graph, {seed, &cache.arch(), false, [](const Graph&) { return Observations(); }}, passes);
    const Compiler compiler(graph, cache);
  } catch (const Error&) {
    // If the calibrated graph has this fault too, its own compilation reports it.
  }
  cache.forget_effort();
}

}  // namespace

void run_passes_and_rehearse(Graph& graph, const PassContext& context, std::span<const Pass> passes,
                             PlanCache& cache) {
  const auto run_own = [&] { run_passes(graph, context, passes); };
  // The passes settle `auto` with the cache, which only one thread may use.
  if (!context.needs_scales || host_thread_count() == 1 || !needs_calibration(graph) ||
      has_auto_algorithms(graph)) {
    return run_own();
  }
  Graph copy = graph;
  run_both(run_own, [&] { rehearse(std::move(copy), context.seed, passes, cache); });
}

}  // namespace tilesim
