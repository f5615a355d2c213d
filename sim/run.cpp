#include "sim/run.hpp"

#include <fmt/core.h>

#include "isa/numerics/npy.hpp"
#include "models/arch/loader.hpp"
#include "sim/simulation.hpp"
#include "workloads/graph/passes/conversion.hpp"
#include "workloads/graph/passes/fusion.hpp"
#include "workloads/import/bindings.hpp"
#include "workloads/import/load.hpp"
#include "workloads/reference/magnitudes.hpp"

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

Graph load_graph(const RunOptions& options) {
  Graph graph = load_workload(options.workload, {options.inputs, options.batch, options.format,
                                                 options.weight_format, options.partials});
  const bool fuses = graph.fuses && options.fuses;
  precompute_batch_norms(graph, options.seed);
  if (fuses) fuse_layers(graph, options.seed);
  // Scales change no cycle, but a program that is written out has them in it.
  const bool calibrates = needs_calibration(graph) && (!options.timing_only || options.dump_program);
  convert_formats(graph, calibrates ? measure_magnitudes(graph, options.seed) : Magnitudes());
  if (fuses) fuse_casts(graph);
  return graph;
}

Report run_workload(const RunOptions& options) {
  const Architecture arch = load_architecture(options.arch, options.settings);
  Graph graph = load_graph(options);
  const Expectations expectations = read_expectations(graph, options.expected);
  return simulate(std::move(graph), arch, options, expectations);
}

}  // namespace tilesim
