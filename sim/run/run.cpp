#include "sim/run/run.hpp"

#include <fmt/format.h>

#include "isa/io/npy.hpp"
#include "models/arch/loader.hpp"
#include "sim/run/simulation.hpp"
#include "sim/session/program_source.hpp"
#include "workloads/import/bindings.hpp"
#include "workloads/passes/conversion.hpp"
#include "workloads/passes/fusion.hpp"
#include "workloads/reference/whole_graph.hpp"

namespace tilesim {
namespace {

Expectations read_expectations(Graph& graph, const Names& arguments) {
  Expectations expectations;
  for (const FileBinding& binding : bind_outputs(graph, arguments)) {
    const Value& output = graph.values[binding.index];
    Tensor values = read_npy_for(binding.file, output.type.format, graph.warnings);
    if (values.type.shape != output.type.shape) {
      throw InputError({binding.file},
                       fmt::format("the output '{}' has shape {}, and this file has {}", output.name,
                                   to_string(output.type.shape), to_string(values.type.shape)));
    }
    expectations[binding.index] = {binding.file, std::move(values)};
  }
  return expectations;
}

void check_absent_values(Graph& graph, bool timing_only) {
  const std::vector<bool> used = graph.used_values();
  for (ValueId id = 0; id < used.size(); ++id) {
    const Value& value = graph.values[id];
    if (!used[id] || value.absence.empty()) continue;
    const std::string cause = "the model comes without its weights: " + value.absence;
    if (!timing_only) throw InputError(value.location, cause + ". It can only be timed, with --timing-only");
    graph.warnings.push_back(cause + ". The cycles do not depend on them");
    return;
  }
}

}  // namespace

Graph read_graph(const RunOptions& options) {
  Graph graph = load_workload(options.workload, {options.inputs, options.batch, options.conversion});
  graph.fuses = graph.fuses && options.fuses;
  check_absent_values(graph, options.timing_only);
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

Graph with_passes(Graph graph, uint64_t seed, bool needs_scales) {
  fuse_graph(graph, seed);
  Observations observations;
  if ((needs_scales || scales_decide_sharing(graph)) && needs_calibration(graph)) {
    observe_operands(graph, seed, observations);
  }
  convert_graph(graph, observations, seed);
  return graph;
}

TimingPasses timing_passes(uint64_t seed) {
  return [seed](Graph graph) { return with_passes(std::move(graph), seed, false); };
}

Report run_workload(const RunOptions& options) {
  const Architecture arch = load_architecture(options.arch, options.settings);
  Graph graph = read_graph(options);
  std::optional<Program> stored;
  if (options.program) {
    adopt_algorithms(graph, arch, stored.emplace(read_program(*options.program)),
                     timing_passes(options.seed));
  } else {
    choose_algorithms(graph, arch, timing_passes(options.seed));
  }
  // Scales change no plan, but a program that is written out has them in it.
  graph = with_passes(std::move(graph), options.seed, !options.timing_only || options.dump_program);
  const Expectations expectations = read_expectations(graph, options.expected);
  return simulate(std::move(graph), arch, options, expectations, std::move(stored));
}

}  // namespace tilesim
