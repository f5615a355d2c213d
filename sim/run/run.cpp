#include "sim/run/run.hpp"

#include <fmt/format.h>

#include "isa/io/npy.hpp"
#include "models/arch/loader.hpp"
#include "sim/run/simulation.hpp"
#include "workloads/import/bindings.hpp"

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

void print_graph(std::string_view pass, const Graph& graph) {
  std::fputs(fmt::format("== after {}\n{}\n", pass, to_text(graph)).c_str(), stderr);
}

void check_absent_values(Graph& graph, bool timing_only) {
  for (const ValueId id : graph.boundary_values()) {
    const Value& value = graph.values[id];
    if (value.absence.empty()) continue;
    const std::string cause = "the model comes without its weights: " + value.absence;
    if (!timing_only) throw InputError(value.location, cause + ". It can only be timed, with --timing-only");
    graph.warnings.push_back(cause + ". The cycles do not depend on them");
    return;
  }
}

}  // namespace

Graph read_graph(const RunOptions& options) {
  Graph graph = load_workload(options.workload, {options.inputs, options.batch, options.conversion,
                                                 options.weights_memory, options.tokens});
  graph.fuses = graph.fuses && options.fuses;
  check_absent_values(graph, options.timing_only);
  return graph;
}

Report run_workload(const RunOptions& options) {
  const Architecture arch = load_architecture(options.arch, options.settings);
  Graph graph = read_graph(options);
  // Scales change no plan, so a timing-only run needs them only to print the program or the graph.
  const bool needs_scales = !options.timing_only || options.dump_program || options.prints_passes;
  SessionOptions session_options{
      .seed = options.seed, .needs_scales = needs_scales, .program_file = options.program};
  if (options.prints_passes) {
    session_options.after_each_pass = print_graph;
    print_graph("import", graph);
  }
  Session session(std::move(graph), arch, session_options);
  if (options.prints_kernels) std::fputs(session.kernels_text().c_str(), stderr);
  const Expectations expectations = read_expectations(session.graph(), options.expected);
  if (options.dump_program) session.write_program(*options.dump_program);
  Machine machine(arch, options.timing_only, options.cosim);
  return simulate(session, machine, arch, options, expectations);
}

}  // namespace tilesim
