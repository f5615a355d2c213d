#include "sim/compare/cells.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <limits>

#include "isa/numerics/units.hpp"
#include "models/arch/loader.hpp"
#include "sim/run/simulation.hpp"
#include "support/child_process.hpp"
#include "support/parallel.hpp"
#include "workloads/ops/attention.hpp"

namespace tilesim {
namespace {

Variant variant_named(const std::string& algorithm) {
  if (algorithm == "direct") return {.algorithm = Algorithm::direct};
  if (algorithm == "auto") return {.algorithm = Algorithm::automatic};
  if (algorithm == "winograd") return {.algorithm = Algorithm::winograd};
  if (algorithm == "winograd2" || algorithm == "winograd4") {
    return {.algorithm = Algorithm::winograd, .winograd_tile = algorithm.back() - '0'};
  }
  throw InputError(
      {"--algorithm"},
      unknown_name_message("algorithm", algorithm, {"direct", "winograd", "winograd2", "winograd4", "auto"}));
}

/// Returns one null if there are no names, which stands for the workload's own format.
std::vector<const Format*> formats_named(const Names& names, const Location& flag) {
  std::vector<const Format*> formats(names.empty() ? 1 : 0);
  for (const std::string& name : names) {
    if (!formats.emplace_back(&format_named(name, flag))->is_float()) {
      throw InputError(flag, name + " is not a float format");
    }
  }
  return formats;
}

/// Returns the combinations that apply to the operator: only a convolution has an algorithm, for example.
std::vector<Variant> variants_of(const ComparePlan& plan, const Operator& op) {
  std::vector<Variant> algorithms;
  for (const std::string& name : plan.algorithms) algorithms.push_back(variant_named(name));
  if (algorithms.empty() || !op.is_forward_conv()) algorithms = {Variant()};
  std::vector<Variant> variants;
  for (const Format* format : formats_named(plan.formats, {"--format"})) {
    for (const Format* partials :
         formats_named(op.is_contraction() ? plan.partials : Names(), {"--partials"})) {
      for (const Variant& choice : algorithms) {
        variants.push_back({format, partials, choice.algorithm, choice.winograd_tile});
      }
    }
  }
  return variants;
}

std::vector<size_t> chosen_layers(const Graph& graph, const Names& wanted) {
  Names names;
  std::vector<size_t> indices;
  for (size_t index = 0; index < graph.operators.size(); ++index) {
    const Operator& op = graph.operators[index];
    if (!op.is_contraction() && (!op.is<FusedAttributes>() || is_attention(op))) continue;
    const std::string& name = names.emplace_back(op.name);
    if (wanted.empty() || std::count(wanted.begin(), wanted.end(), name) > 0) indices.push_back(index);
  }
  for (const std::string& name : wanted) {
    if (std::count(names.begin(), names.end(), name) == 0) {
      throw InputError({"--layer"}, unknown_name_message("layer", name, names));
    }
  }
  if (indices.empty()) {
    throw InputError(
        fmt::format("'{}' has no matrix operator or hbc, and so no layer to compare", graph.name));
  }
  return indices;
}

std::string algorithm_label(const Hints& hints, const Variant& variant) {
  const Algorithm algorithm = variant.algorithm.value_or(hints.algorithm);
  if (algorithm == Algorithm::winograd) {
    return fmt::format("winograd{}", variant.winograd_tile.value_or(hints.winograd.tile));
  }
  return std::string(name_of(algorithm));
}

Cell labelled_cell(const Graph& graph, const Operator& op, const Architecture& arch, const Variant& variant) {
  Cell cell{op.name, arch.name};
  const Format& format =
      variant.format != nullptr ? *variant.format : *graph.type_of(op.operands.front()).format;
  cell.format = format.name;
  if (!op.is_contraction()) return cell;
  const Format& second = *graph.type_of(op.operands[1]).format;
  if (variant.format == nullptr && &second != &format) cell.format += fmt::format(" x {}", second.name);
  cell.partials = partials_of(graph, op, variant).name;
  if (op.is_forward_conv()) cell.algorithm = algorithm_label(op.hints, variant);
  return cell;
}

void read_report(const std::string& text, Cell& cell) {
  const auto report = nlohmann::json::parse(text);
  const auto& total = report.at("total");
  CellMetrics& metrics = cell.metrics.emplace(CellMetrics{
      total.at("cycles"), total.at("seconds"), total.at("issued_macs"), total.at("peak_tile_bytes")});
  if (const auto& output = report.at("outputs").front(); output.contains("sqnr_db")) {
    metrics.sqnr_db = output["sqnr_db"].is_null() ? std::numeric_limits<double>::infinity()
                                                  : output["sqnr_db"].get<double>();
  }
  cell.partials = report.at("ops").front().value("partials", "");
  if (cell.algorithm == "auto") {
    const int tile = report.at("ops").front().value("winograd_tile", 0);
    cell.algorithm = tile == 0 ? "auto: direct" : fmt::format("auto: winograd{}", tile);
  }
  cell.slow_path = report.at("ops").front().value("slow_path", "");
  cell.warnings = report.at("warnings");
  std::erase_if(cell.warnings, [&](const std::string& warning) {
    return !cell.slow_path.empty() && warning.ends_with(cell.slow_path);
  });
}

/// A trial says how to fill one cell.
struct Trial {
  size_t cell;
  OperatorId layer;
  Variant variant;
};

/// Runs trials in order on one machine, and returns each one's report or error. It stops early if an error
/// leaves the machine unusable.
nlohmann::json run_on_one_machine(const ComparePlan& plan, const Graph& graph, const Architecture& arch,
                                  std::span<const Trial> trials,
                                  const std::function<void(size_t cell)>& starting) {
  set_host_threads(plan.threads);
  Layers layers(graph, plan.run.seed, !plan.run.timing_only);
  std::optional<Machine> machine;
  auto outcomes = nlohmann::json::array();
  for (const Trial& trial : trials) {
    starting(trial.cell);
    layers.prepare(trial.layer);
    bool uses_machine = false;
    try {
      Session session(layers.isolated(trial.layer, trial.variant), arch,
                      {.seed = plan.run.seed, .passes = passes_after_conversion()});
      uses_machine = true;
      if (!machine) machine.emplace(arch, plan.run.timing_only, plan.run.cosim);
      const Report report = simulate(session, *machine, arch, plan.run);
      if (report.mismatch) throw Mismatch(*report.mismatch);
      outcomes.push_back({ExitStatus::done, to_json(report)});
    } catch (...) {
      const Error error = current_error();
      if (error.status() == ExitStatus::internal_error || error.status() == ExitStatus::comparison_failed) {
        throw;
      }
      outcomes.push_back({error.status(), error.what()});
      if (uses_machine) break;
    }
  }
  return outcomes;
}

void run_trials(const ComparePlan& plan, const Graph& graph, const Architecture& arch,
                std::span<const Trial> trials, std::vector<Cell>& cells,
                const std::function<void(const Cell&)>& starting) {
  while (!trials.empty()) {
    // CBOR carries any bytes, so a message need not be valid UTF-8.
    const auto outcomes = nlohmann::json::from_cbor(in_child_process([&] {
      std::string bytes;
      nlohmann::json::to_cbor(
          run_on_one_machine(plan, graph, arch, trials, [&](size_t cell) { starting(cells[cell]); }), bytes);
      return bytes;
    }));
    for (const auto& outcome : outcomes) {
      Cell& cell = cells[trials.front().cell];
      if (outcome[0] == ExitStatus::done) {
        read_report(outcome[1], cell);
      } else {
        cell.failure.emplace(outcome[0], outcome[1]);
      }
      trials = trials.subspan(1);
    }
  }
}

/// Two files may give their architectures one name.
std::vector<Architecture> load_architectures(const ComparePlan& plan) {
  std::vector<Architecture> archs;
  Names names;
  for (const std::string& name : plan.archs) {
    names.push_back(archs.emplace_back(load_architecture(name, plan.run.settings)).name);
  }
  for (size_t index = 0; index < archs.size(); ++index) {
    if (std::count(names.begin(), names.end(), names[index]) > 1) archs[index].name = plan.archs[index];
  }
  return archs;
}

}  // namespace

std::vector<Cell> run_cells(const ComparePlan& plan, const std::function<void(const Cell&)>& starting) {
  set_host_threads(1);
  const std::vector<Architecture> archs = load_architectures(plan);
  Graph graph = read_graph(plan.run);
  graph.fuses = false;
  run_passes(graph, {.seed = plan.run.seed, .needs_scales = !plan.run.timing_only});
  std::vector<Cell> cells;
  std::vector<std::vector<Trial>> trials(archs.size());
  for (const OperatorId layer : chosen_layers(graph, plan.layers)) {
    const Operator& op = graph.operators[layer];
    for (size_t arch = 0; arch < archs.size(); ++arch) {
      for (const Variant& variant : variants_of(plan, op)) {
        trials[arch].push_back({cells.size(), layer, variant});
        cells.push_back(labelled_cell(graph, op, archs[arch], variant));
      }
    }
  }
  for (size_t arch = 0; arch < archs.size(); ++arch) {
    run_trials(plan, graph, archs[arch], trials[arch], cells, starting);
  }
  Names& warnings = cells.front().warnings;
  warnings.insert(warnings.begin(), graph.warnings.begin(), graph.warnings.end());
  return cells;
}

}  // namespace tilesim
