#include "sim/run/simulation.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>

#include "isa/numerics/random.hpp"
#include "isa/numerics/units.hpp"
#include "models/machine/machine.hpp"
#include "sim/analysis/accuracy.hpp"
#include "sim/analysis/caveats.hpp"
#include "sim/analysis/footprint.hpp"
#include "sim/analysis/operator_report.hpp"
#include "sim/report/slow_paths.hpp"
#include "sim/run/saved_tensors.hpp"
#include "sim/session/program_source.hpp"
#include "support/progress.hpp"
#include "workloads/compiler/compiler.hpp"
#include "workloads/graph/hbc.hpp"
#include "workloads/graph/inputs.hpp"
#include "workloads/graph/quantization.hpp"

namespace tilesim {
namespace {

std::string hash_of(const Tensor& tensor) {
  return fmt::format("crc32:{:08x}",
                     crc32_z(0, reinterpret_cast<const Bytef*>(tensor.bytes.data()), tensor.bytes.size()));
}

/// Of one row of scores, as a classifier gives. Else none.
std::vector<RankedValue> top_five(const Value& value, const Tensor& tensor) {
  constexpr size_t count = 5;
  const Shape& shape = tensor.type.shape;
  if (shape.size() != 2 || shape[0] != 1 || count_nonfinite(tensor) > 0) return {};
  std::vector<RankedValue> ranked;
  for (const double score : real_values(value, tensor)) ranked.push_back({std::ssize(ranked), score});
  std::stable_sort(ranked.begin(), ranked.end(),
                   [](const RankedValue& a, const RankedValue& b) { return a.value > b.value; });
  ranked.resize(std::min(ranked.size(), count));
  return ranked;
}

/// Plays the host: puts the tensors into DRAM, starts each section, and collects the results.
class Simulation {
 public:
  Simulation(const RunOptions& options, const Architecture& arch, const Graph& graph,
             const ProgramSource& program)
      : options_(options),
        graph_(graph),
        program_(program),
        machine_(arch, options.timing_only, options.cosim),
        report_{.workload = graph.name,
                .arch = arch,
                .seed = options.seed,
                .timing_only = options.timing_only,
                .warnings = arch.warnings} {
    machine_.resize_dram(dram_bytes_of(program.tensors()));
    for (const std::string& warning : graph.warnings) warn(warning);
    for (const std::string& caveat : storage_caveats(graph)) warn(caveat);
    machine_.restart(random_bits(options.seed, 0));
    if (options.reference && !options.timing_only) accuracy_.emplace(graph, options.seed, options.diagnoses);
    if (options.save_folder) saved_.emplace(*options.save_folder);
    if (options.profiles) {
      footprint_.emplace(arch.tiles);
      machine_.record_to(&report_.profile.emplace(Profile{Timeline(arch.tiles.count)}).timeline);
    }
    if (!graph.check_log2_scale) {
      warn("check_log2_scale is off: a log2 scale outside [-32, 31] is cut to its low six bits");
    }
  }

  Report run(const Expectations& expectations) {
    const std::vector<ValueId> tensors = graph_.boundary_values();
    for (int64_t done = 0; const ValueId id : tensors) {
      report_progress("loading", done++, std::ssize(tensors));
      const Value& value = graph_.values[id];
      if (value.role != Role::result && !value.is_derived) write_tensor(id);
      if (value.is_derived && !options_.timing_only) {
        write_to_dram(value, initial_values(graph_, id, options_.seed));
      }
    }
    try {
      run_sections();
    } catch (const Mismatch& mismatch) {
      report_.mismatch = mismatch.what();
    }
    for (const std::string& message : slow_path_messages(report_)) warn(message);
    report_.cosim = machine_.cosim_counts();
    report_.peak_tile_bytes = machine_.peak_tile_bytes();
    if (footprint_) record_tile_bytes();
    if (report_.mismatch) return std::move(report_);
    for (const ValueId id : graph_.outputs) {
      OutputReport& output = report_.outputs.emplace_back(
          OutputReport{graph_.values[id].name, graph_.type_of(id), graph_.values[id].quantization});
      if (!options_.timing_only) record_output(id, expectations, output);
    }
    return std::move(report_);
  }

 private:
  void warn(std::string message) { report_.warnings.push_back(std::move(message)); }

  void run_sections() {
    for (size_t index = 0; index < program_.section_count(); ++index) {
      report_progress("simulating", std::ssize(report_.operators), std::ssize(graph_.operators));
      const Section section = program_.section(index);
      const SectionCounters counters = machine_.run(section);
      if (footprint_) {
        footprint_->add(section);
        report_.profile->sections.push_back(
            {section.is_operator() ? section.name : describe_section(section), counters.cycles});
      }
      if (section.is_operator()) {
        record_operator(section, counters);
      } else {
        report_.io_cycles += counters.cycles;
      }
    }
  }

  void record_tile_bytes() {
    std::vector<int64_t>& bytes = report_.profile->tile_bytes = machine_.code_bytes();
    for (TileId tile = 0; tile < std::ssize(bytes); ++tile) {
      // Whole pages may add up to more than there is.
      bytes[tile] = std::min(bytes[tile] + footprint_->bytes_on(tile) + report_.arch.tiles.runtime_bytes,
                             report_.peak_tile_bytes);
    }
  }

  std::span<std::byte> dram_of(const Value& value) {
    return machine_.dram().subspan(find_tensor(program_.tensors(), value.name)->address, value.type.bytes());
  }

  void write_to_dram(const Value& value, const Tensor& tensor) {
    std::copy(tensor.bytes.begin(), tensor.bytes.end(), dram_of(value).begin());
  }

  void write_tensor(ValueId id) {
    const Value& value = graph_.values[id];
    const Value& written = as_written(value);
    const bool seeded = !written.data && written.distribution.is_random();
    InputReport& input = report_.inputs.emplace_back(InputReport{.name = value.name,
                                                                 .type = value.type,
                                                                 .role = value.role,
                                                                 .seeded = seeded,
                                                                 .quantization = value.quantization});
    const bool is_scalar = value.type.shape.empty();
    if (options_.timing_only && !is_scalar) return;
    if (seeded && !written.has_init) {
      warn(fmt::format("no values were given for '{}', so it has seeded ones", value.name));
    }
    if (seeded && draws_saturate(written)) {
      warn(fmt::format("seeded values of '{}' are clipped to the range of {}", value.name,
                       written.type.format->name));
    }
    Tensor tensor = initial_values(graph_, id, options_.seed);
    add_warning(report_.warnings, range_caveat(value, tensor, options_.seed));
    input.hash = hash_of(tensor);
    write_to_dram(value, tensor);
    if (is_scalar) scalars_[id] = values_of(tensor).front();
    if (accuracy_) input.error = accuracy_->add_tensor(id, std::move(tensor));
  }

  void record_operator(const Section& section, const SectionCounters& counters) {
    const size_t index = report_.operators.size();
    const Operator& op = graph_.operators[index];
    OperatorReport& entry = report_.operators.emplace_back(report_operator(graph_, op, section, counters));
    report_.total += entry.performance;
    entry.decision = program_.decision(index);
    entry.slow_path = slow_path_of(report_.arch, graph_, op, section, entry.decision);
    if (!options_.timing_only) add_warning(report_.warnings, mac_caveat(report_.arch.tiles, section));
    entry.log2_scale = op.scale_tensor ? std::optional(static_cast<int64_t>(scalars_.at(*op.scale_tensor)))
                                       : op.literal_scale;
    if (const auto& scale = counters.wrapped_scale) {
      warn(fmt::format("{} '{}': log2_scale {} is out of range, and acted as {}", op.kind(), op.name, *scale,
                       low_six_bits(*scale)));
    }
    if (!options_.timing_only && std::holds_alternative<HbcAttributes>(op.attributes)) {
      entry.calibration = {counters.clamped};
    }
    if (counters.clamped > 0) {
      warn(
          fmt::format("{} '{}': {} of {} elements fall outside the bins, where FBGEMM reads out of bounds; "
                      "they are clamped to the nearest bin, and NaN to the first",
                      op.kind(), op.name, counters.clamped, entry.type.elements()));
    }
    if (accuracy_ || options_.save_all) record_results(section, index, entry);
  }

  void record_results(const Section& section, size_t index, OperatorReport& entry) {
    const Operator& op = graph_.operators[index];
    const std::vector<ValueId> ids = op.results();
    std::vector<Tensor> results;
    const bool is_empty = entry.type.elements() == 0;
    if (section.results.size() < ids.size() && !is_empty) {
      warn(fmt::format(
          "the program does not say where the result of '{}' lies, so it is neither saved nor checked",
          op.name));
    } else {
      for (const ValueId id : ids) {
        Tensor& result = results.emplace_back(zero_tensor(graph_.type_of(id)));
        if (!is_empty) machine_.read_result(section, results.size() - 1, result.bytes);
        if (options_.save_all) entry.files.push_back(saved_.value().save(graph_.values[id].name, result));
      }
    }
    if (!results.empty() && !report_.first_nan) look_for_nan(op, results.front());
    if (!accuracy_) return;
    const auto log2_scale = static_cast<int>(entry.log2_scale.value_or(0));
    all_results_known_ = all_results_known_ && !results.empty();
    if (entry.calibration && all_results_known_) {
      entry.calibration->change = accuracy_->change_from_fbgemm(op, results, log2_scale);
    }
    entry.errors = accuracy_->add_results(index, std::move(results), log2_scale);
  }

  void look_for_nan(const Operator& op, const Tensor& result) {
    const int64_t count = count_nans(result);
    if (count == 0) return;
    report_.first_nan = op.name;
    warn(fmt::format("{} '{}' is the first operator with NaN in its result: {} of {} values", op.kind(),
                     op.name, count, result.type.elements()));
  }

  void record_output(ValueId id, const Expectations& expectations, OutputReport& output) {
    const std::span<const std::byte> bytes = dram_of(graph_.values[id]);
    const Tensor tensor{output.type, {bytes.begin(), bytes.end()}};
    output.largest = top_five(graph_.values[id], tensor);
    if (saved_) output.file = saved_->save(output.name, tensor);
    if (accuracy_) output.error = accuracy_->output_error(id, tensor);
    if (const int64_t count = count_nonfinite(tensor); count > 0) {
      warn(fmt::format("{} of the {} values of the output '{}' are not finite{}", count,
                       output.type.elements(), output.name,
                       accuracy_ ? "" : "; without --no-reference the report tells since which operator"));
    }
    if (const auto expected = expectations.find(id); expected != expectations.end()) {
      const Tensor& wanted = expected->second.values;
      const ErrorMeasures error = measure_error(
          wanted.type.format->is_float() ? real_values(graph_.values[id], tensor) : values_of(tensor),
          values_of(wanted), *output.type.format);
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
  std::optional<Footprint> footprint_;
  std::map<ValueId, double> scalars_;
  bool all_results_known_ = true;
};

}  // namespace

Report simulate(Graph graph, const Architecture& arch, const RunOptions& options,
                const Expectations& expectations, std::optional<Program> stored) {
  prepare_for(arch, graph);
  const auto program = stored ? stored_program(graph, std::move(*stored), {options.program.value()})
                              : compile_program(graph, arch);
  // Only now, so that no values are drawn for a workload that is far too large.
  for (const Operator& op : graph.operators) {
    if (std::holds_alternative<HbcAttributes>(op.attributes)) check_hbc_values(graph, op, options.seed);
  }
  if (options.dump_program) write_program(*program, *options.dump_program);
  return Simulation(options, arch, graph, *program).run(expectations);
}

}  // namespace tilesim
