#include "sim/run.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <map>

#include "isa/execute.hpp"
#include "isa/numerics/npy.hpp"
#include "models/arch/loader.hpp"
#include "models/machine/machine.hpp"
#include "sim/accuracy.hpp"
#include "sim/bindings.hpp"
#include "sim/program_source.hpp"
#include "sim/saved_tensors.hpp"
#include "workloads/graph/inputs.hpp"
#include "workloads/graph/shapes.hpp"
#include "workloads/import/yaml_workload.hpp"

namespace tilesim {
namespace {

struct Expectation {
  std::string file;
  Tensor values;
};

using Expectations = std::map<ValueId, Expectation>;

Graph load_graph(const RunOptions& options) {
  Graph graph = read_workload(load_document(PresetKind::workload, options.workload));
  bind_inputs(graph, options.inputs);
  for (Operator& op : graph.operators) {
    if (options.partials != nullptr && !op.is_cast()) op.partials = options.partials;
  }
  return graph;
}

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

int64_t dram_bytes(const ProgramSource& program) {
  int64_t bytes = 0;
  for (const DramTensor& tensor : program.tensors()) {
    bytes = std::max(bytes, tensor.address + tensor.type.bytes());
  }
  return bytes;
}

std::string hash_of(const Tensor& tensor) {
  return fmt::format("crc32:{:08x}",
                     crc32_z(0, reinterpret_cast<const Bytef*>(tensor.bytes.data()), tensor.bytes.size()));
}

Performance performance_of(const SectionCounters& counters, int64_t macs) {
  // Fewer are issued than the algorithm has when padding crops a transposed convolution's output.
  const double useful_share =
      macs < counters.issued_macs ? static_cast<double>(macs) / static_cast<double>(counters.issued_macs) : 1;
  return {counters.cycles, counters.breakdown, macs, counters.issued_macs,
          useful_share * counters.cycles_at_peak};
}

/// Plays the host: puts the tensors into DRAM, starts each section, and collects the results.
class Simulation {
 public:
  Simulation(const RunOptions& options, const Architecture& arch, const Graph& graph,
             const ProgramSource& program)
      : options_(options),
        graph_(graph),
        program_(program),
        machine_(arch, dram_bytes(program), options.timing_only),
        report_{.workload = graph.name,
                .arch = arch,
                .seed = options.seed,
                .timing_only = options.timing_only,
                .warnings = graph.warnings} {
    if (options.reference && !options.timing_only) accuracy_.emplace(graph);
    if (options.save_folder) saved_.emplace(*options.save_folder);
    if (!graph.check_log2_scale) {
      warn("check_log2_scale is off: a log2 scale outside [-32, 31] is cut to its low six bits");
    }
  }

  Report run(const Expectations& expectations) {
    for (const ValueId id : graph_.boundary_values()) {
      if (graph_.values[id].role != Role::result) write_tensor(id);
    }
    for (size_t index = 0; index < program_.section_count(); ++index) {
      const Section section = program_.section(index);
      const SectionCounters counters = machine_.run(section);
      if (section.kind == Section::Kind::op) {
        record_operator(section, counters);
      } else {
        report_.io_cycles += counters.cycles;
      }
    }
    report_.peak_tile_bytes = machine_.peak_tile_bytes();
    for (const ValueId id : graph_.outputs) {
      OutputReport& output =
          report_.outputs.emplace_back(OutputReport{graph_.values[id].name, graph_.type_of(id)});
      if (!options_.timing_only) record_output(id, expectations, output);
    }
    return std::move(report_);
  }

 private:
  void warn(std::string message) { report_.warnings.push_back(std::move(message)); }

  std::span<std::byte> dram_of(const Value& value) {
    return machine_.dram().subspan(find_tensor(program_, value.name)->address, value.type.bytes());
  }

  void write_tensor(ValueId id) {
    const Value& value = graph_.values[id];
    const bool seeded = !value.data && value.distribution.kind != Distribution::Kind::constant;
    InputReport& input = report_.inputs.emplace_back(InputReport{value.name, value.type, value.role, seeded});
    const bool is_scalar = value.type.shape.empty();
    if (options_.timing_only && !is_scalar) return;
    if (seeded && !value.has_init) {
      warn(fmt::format("no values were given for '{}', so it has seeded ones", value.name));
    }
    if (seeded && draws_saturate(value)) {
      warn(fmt::format("seeded values of '{}' are clipped to the range of {}", value.name,
                       value.type.format->name));
    }
    Tensor tensor = value.data ? *value.data : draw_values(value, options_.seed);
    input.hash = hash_of(tensor);
    std::copy(tensor.bytes.begin(), tensor.bytes.end(), dram_of(value).begin());
    if (is_scalar) scalars_[id] = values_of(tensor).front();
    if (accuracy_) input.error = accuracy_->add_tensor(id, std::move(tensor));
  }

  void record_operator(const Section& section, const SectionCounters& counters) {
    const size_t index = report_.operators.size();
    const Operator& op = graph_.operators[index];
    OperatorReport& entry = report_.operators.emplace_back(
        OperatorReport{op.name, std::string(op.kind()), graph_.type_of(op.result),
                       performance_of(counters, mac_count(graph_, op)), counters.computing_tiles});
    report_.total += entry.performance;
    if (const OperatorPlan* plan = program_.plan_of(index)) {
      entry.plan = plan->choice;
      entry.estimated_cycles = plan->estimated_cycles;
    }
    entry.log2_scale = op.scale_tensor ? std::optional(static_cast<int64_t>(scalars_.at(*op.scale_tensor)))
                                       : op.literal_scale;
    if (const auto& scale = counters.wrapped_scale) {
      warn(fmt::format("{} '{}': log2_scale {} is out of range, and acted as {}", op.kind(), op.name, *scale,
                       low_six_bits(*scale)));
    }
    if (!accuracy_ && !options_.save_all) return;
    std::optional<Tensor> result;
    if (section.result) machine_.read_result(section, result.emplace(zero_tensor(entry.type)).bytes);
    if (!result) {
      warn(fmt::format(
          "the program does not say where the result of '{}' lies, so it is neither saved nor checked",
          op.name));
    }
    if (result && options_.save_all) entry.file = saved_.value().save(op.name, *result);
    if (accuracy_) {
      entry.error =
          accuracy_->add_result(index, std::move(result), static_cast<int>(entry.log2_scale.value_or(0)));
    }
  }

  void record_output(ValueId id, const Expectations& expectations, OutputReport& output) {
    const std::span<const std::byte> bytes = dram_of(graph_.values[id]);
    const Tensor tensor{output.type, {bytes.begin(), bytes.end()}};
    if (saved_) output.file = saved_->save(output.name, tensor);
    if (accuracy_) output.error = accuracy_->output_error(id, tensor);
    if (const int64_t count = count_nonfinite(tensor); count > 0) {
      warn(fmt::format("{} of the {} values of the output '{}' are not finite", count, output.type.elements(),
                       output.name));
    }
    if (const auto expected = expectations.find(id); expected != expectations.end()) {
      const ErrorMeasures error =
          measure_error(values_of(tensor), values_of(expected->second.values), *output.type.format);
      const bool passed = !error.sqnr_db || (options_.min_sqnr_db && *error.sqnr_db >= *options_.min_sqnr_db);
      output.comparison = {expected->second.file, error, passed};
    }
  }

  const RunOptions& options_;
  const Graph& graph_;
  const ProgramSource& program_;
  Machine machine_;
  Report report_;
  std::optional<AccuracyTracker> accuracy_;
  std::optional<SavedTensors> saved_;
  std::map<ValueId, double> scalars_;
};

}  // namespace

Report run_workload(const RunOptions& options) {
  const Architecture arch = load_architecture(options.arch, options.settings);
  const Graph graph = load_graph(options);
  const Expectations expectations = read_expectations(graph, options.expected);
  const auto program = options.program ? read_program(graph, *options.program) : compile_program(graph, arch);
  if (options.dump_program) write_program(*program, *options.dump_program);
  return Simulation(options, arch, graph, *program).run(expectations);
}

}  // namespace tilesim
