#include "sim/run.hpp"

#include <fmt/core.h>

#include "isa/numerics/npy.hpp"
#include "models/arch/loader.hpp"
#include "sim/bindings.hpp"
#include "sim/simulation.hpp"
#include "workloads/import/load.hpp"

namespace tilesim {
namespace {

Expectations read_expectations(const Graph& graph, const Names& arguments) {
  Expectations expectations;
  for (const FileBinding& binding : bind_outputs(graph, arguments)) {
    Tensor values = read_npy(binding.file);
    const Value& output = graph.values[binding.value];
    if (values.type.shape != output.type.shape) {
      throw InputError({binding.file},
                       fmt::format("the output '{}' has shape {}, and this file has {}", output.name,
                                   to_string(output.type.shape), to_string(values.type.shape)));
    }
    expectations[binding.value] = {binding.file, std::move(values)};
  }
  return expectations;
}

}  // namespace

Graph load_graph(const RunOptions& options) {
  Graph graph = load_workload(options.workload, options.format);
  bind_inputs(graph, options.inputs);
  for (Operator& op : graph.operators) {
    if (options.partials == nullptr || !op.is_matrix()) continue;
    op.partials = options.partials;
    op.partials_are_given = true;
  }
  return graph;
}

Report run_workload(const RunOptions& options) {
  const Architecture arch = load_architecture(options.arch, options.settings);
  Graph graph = load_graph(options);
  const Expectations expectations = read_expectations(graph, options.expected);
  return simulate(std::move(graph), arch, options, expectations);
}

}  // namespace tilesim
