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
#include "sim/analysis/fused_reports.hpp"
#include "sim/analysis/operator_report.hpp"
#include "sim/report/slow_paths.hpp"
#include "sim/run/saved_tensors.hpp"
#include "support/progress.hpp"
#include "workloads/graph/value_data.hpp"
#include "workloads/ops/initial_values.hpp"

namespace tilesim {
namespace {

std::string hash_of(const Tensor& tensor) {
  return fmt::format("crc32:{:08x}",
                     crc32_z(0, reinterpret_cast<const Bytef*>(tensor.bytes.data()), tensor.bytes.size()));
}

/// Returns the five largest values if the tensor is one row of finite scores, as a classifier gives.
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

/// Turns what a session loads and runs into a report.
class Simulation {
 public:
  Simulation(const RunOptions& options, const Architecture& arch, Session& session, Machine& machine)
      : options_(options),
        graph_(session.graph()),
        session_(session),
        machine_(machine),
        report_{.workload = graph_.name,
                .arch = arch,
                .seed = options.seed,
                .timing_only = options.timing_only,
                .warnings = arch.warnings},
        fused_(graph_, options.seed, options.reference) {
    for (const std::string& warning : graph_.warnings) warn(warning);

    if (options.reference && !options.timing_only) accuracy_.emplace(graph_, options.seed, options.diagnoses);
    if (options.save_folder) saved_.emplace(*options.save_folder);
    if (options.profiles) {
      footprint_.emplace(arch.tiles);
      machine_.record_to(&report_.profile.emplace(Profile{Timeline(arch.tiles.count)}).timeline);
    }
    if (!graph_.check_log2_scale) {
      warn("check_log2_scale is off: a log2 scale outside [-32, 31] is cut to its low six bits");
    }
  }

  Report run(const Expectations& expectations) {
    session_.load(machine_,
                  [this](ValueId id, std::optional<Tensor> tensor) { record_input(id, std::move(tensor)); });
    try {
      session_.run(random_bits(options_.seed, 0),
                   [this](const Section& section, const SectionCounters& counters) {
                     record_section(section, counters);
                   });
    } catch (const Mismatch& mismatch) {
      report_.mismatch = mismatch.what();
    }
    for (const std::string& message : slow_path_messages(report_)) warn(message);
    add_warning(report_.warnings, host_link_caveat(report_));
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

  void record_section(const Section& section, const SectionCounters& counters) {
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
    report_progress("simulating", std::ssize(report_.operators), std::ssize(graph_.operators));
  }

  void record_tile_bytes() {
    std::vector<int64_t>& bytes = report_.profile->tile_bytes = machine_.code_bytes();
    for (TileId tile = 0; tile < std::ssize(bytes); ++tile) {
      // The footprint counts whole pages, which may add up to more than the true peak.
      bytes[tile] = std::min(bytes[tile] + footprint_->bytes_on(tile) + report_.arch.tiles.runtime_bytes,
                             report_.peak_tile_bytes);
    }
  }

  void record_input(ValueId id, std::optional<Tensor> tensor) {
    const Value& value = graph_.values[id];
    if (value.is_derived) {
      if (accuracy_ && tensor) accuracy_->add_tensor(id, std::move(*tensor));
      return;
    }
    const Value& written = as_written(value);
    const bool seeded = !written.data && written.distribution.is_random();
    InputReport& input = report_.inputs.emplace_back(InputReport{.name = value.name,
                                                                 .type = value.type,
                                                                 .role = value.role,
                                                                 .seeded = seeded,
                                                                 .quantization = value.quantization});
    if (!tensor) return;
    if (seeded && !written.has_init) {
      warn(fmt::format("no values were given for '{}', so it has seeded ones", value.name));
    }
    if (seeded && draws_saturate(written)) {
      warn(fmt::format("seeded values of '{}' are clipped to the range of {}", value.name,
                       written.type.format->name));
    }
    add_warning(report_.warnings, range_caveat(value, *tensor, options_.seed));
    input.hash = hash_of(*tensor);
    fused_.add_tensor(id, *tensor);
    if (accuracy_) input.error = accuracy_->add_tensor(id, std::move(*tensor));
  }

  void record_operator(const Section& section, const SectionCounters& counters) {
    const size_t index = report_.operators.size();
    const Operator& op = graph_.operators[index];
    OperatorReport& entry = report_.operators.emplace_back(report_operator(graph_, op, section, counters));
    report_.total += entry.performance;
    entry.decision = session_.decision(index);
    entry.slow_path = slow_path_of(report_.arch, graph_, op, section, entry.decision);
    if (!options_.timing_only) add_warning(report_.warnings, mac_caveat(report_.arch, section));
    if (op.epilogue.log2_scale || op.has(operand_name::log2_scale)) {
      entry.log2_scale = log2_scale_of(graph_, op, options_.seed);
    }
    if (const auto& scale = counters.wrapped_scale) {
      warn(fmt::format("{} '{}': log2_scale {} is out of range, and acted as {}", op.type(), op.name, *scale,
                       low_six_bits(*scale)));
    }
    if (!options_.timing_only) record_results(section, index, entry);
  }

  void record_results(const Section& section, OperatorId index, OperatorReport& entry) {
    const Operator& op = graph_.operators[index];
    const bool wants_all = accuracy_ || options_.save_all;
    std::vector<Tensor> results;
    for (size_t position = 0; position < op.outputs().size(); ++position) {
      if (!wants_all && !fused_.wants(op.results[position])) continue;
      std::optional<Tensor> result = session_.read_result(section, op, position);
      if (!result) continue;
      fused_.add_tensor(op.results[position], *result);
      if (options_.save_all) {
        entry.files.push_back(saved_.value().save(graph_.values[op.results[position]].name, *result));
      }
      results.push_back(std::move(*result));
    }
    fused_.add_operator(op, entry, report_.warnings);
    if (!wants_all) return;
    if (results.empty()) {
      warn(fmt::format(
          "the program does not say where the result of '{}' lies, so it is neither saved nor checked",
          op.name));
    }
    if (!results.empty() && !report_.first_nan) look_for_nan(op, results.front());
    if (accuracy_) {
      entry.errors =
          accuracy_->add_results(index, std::move(results), static_cast<int>(entry.log2_scale.value_or(0)));
    }
  }

  void look_for_nan(const Operator& op, const Tensor& result) {
    const int64_t count = count_nans(result);
    if (count == 0) return;
    report_.first_nan = op.name;
    warn(fmt::format("{} '{}' is the first operator with NaN in its result: {} of {} values", op.type(),
                     op.name, count, result.type.elements()));
  }

  void record_output(ValueId id, const Expectations& expectations, OutputReport& output) {
    const Tensor tensor = session_.read_output(id);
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
  Session& session_;
  Machine& machine_;
  Report report_;
  FusedReports fused_;
  std::optional<AccuracyTracker> accuracy_;
  std::optional<SavedTensors> saved_;
  std::optional<Footprint> footprint_;
};

}  // namespace

Report simulate(Session& session, Machine& machine, const Architecture& arch, const RunOptions& options,
                const Expectations& expectations) {
  return Simulation(options, arch, session, machine).run(expectations);
}

}  // namespace tilesim
