#include "sim/run.hpp"

#include <fmt/format.h>

#include "isa/numerics/npy.hpp"
#include "models/arch/loader.hpp"
#include "sim/simulation.hpp"
#include "workloads/graph/passes/conversion.hpp"
#include "workloads/graph/passes/fusion.hpp"
#include "workloads/import/bindings.hpp"
#include "workloads/reference/whole_graph.hpp"

namespace tilesim {
namespace {

Expectations read_expectations(const Graph& graph, const Names& arguments) {
  Expectations expectations;
  for (const FileBinding& binding : bind_outputs(graph, arguments)) {
    Tensor values = read_npy(binding.file);
    const Value& output = graph.values[binding.index];
    if (values.type.shape != output.type.shape) {
      throw InputError({binding.file},
                       fmt::format("the output '{}' has shape {}, and this file has {}", output.name,
                                   to_string(output.type.shape), to_string(values.type.shape)));
    }
    expectations[binding.index] = {binding.file, std::move(values)};
  }
  return expectations;
}

}  // namespace

Graph read_graph(const RunOptions& options) {
  Graph graph = load_workload(options.workload, {options.inputs, options.batch, options.conversion});
  graph.fuses = graph.fuses && options.fuses;
  return graph;
}

void fuse_graph(Graph& graph, uint64_t seed) {
  precompute_batch_norms(graph, seed);
  if (graph.fuses) fuse_layers(graph, seed);
  check_convertible(graph);
}

void convert_graph(Graph& graph, const Observations& observations, uint64_t seed) {
  convert_formats(graph, observations, seed);
  if (graph.fuses) fuse_casts(graph);
}

Graph load_graph(const RunOptions& options) {
  Graph graph = read_graph(options);
  fuse_graph(graph, options.seed);
  Observations observations;
  // Scales change no plan, but a program that is written out has them in it.
  const bool needs_scales = scales_decide_sharing(graph) || !options.timing_only || options.dump_program;
  if (needs_scales && needs_calibration(graph)) {
    observe_factors(graph, options.seed, observations);
  }
  convert_graph(graph, observations, options.seed);
  return graph;
}

Report run_workload(const RunOptions& options) {
  const Architecture arch = load_architecture(options.arch, options.settings);
  Graph graph = load_graph(options);
  const Expectations expectations = read_expectations(graph, options.expected);
  return simulate(std::move(graph), arch, options, expectations);
}

}  // namespace tilesim
