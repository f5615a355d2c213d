#include "sim/session/algorithm_choice.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "workloads/compiler/compiler.hpp"

namespace tilesim {
namespace {

/// The set names the convolutions that use Winograd's algorithm.
using WinogradLayers = std::set<std::string>;

bool is_auto(const Operator& op) { return op.algorithm() == Algorithm::automatic; }

Graph settled(Graph graph, const WinogradLayers& layers) {
  for (Operator& op : graph.operators) {
    if (!is_auto(op)) continue;
    op.mapping.algorithm = layers.contains(op.name) ? Algorithm::winograd : Algorithm::direct;
  }
  return graph;
}

bool runs_winograd(const Section& section) { return section.find<Transform>() != nullptr; }

/// A trial holds the compiler's estimates for one version of the graph.
struct Trial {
  std::vector<Operator> operators;
  std::map<std::string, int64_t> operator_cycles;
  int64_t cycles = 0;
  WinogradLayers winograd;

  int64_t cycles_of(const std::string& name) const {
    const auto found = operator_cycles.find(name);
    return found != operator_cycles.end() ? found->second : 0;
  }
};

/// Returns none if the graph does not fit.
std::optional<Trial> try_compiling(Graph graph, const PassContext& context, PlanCache& cache) try {
  run_passes(graph, context);
  const Compiler compiler(graph, cache);
  Trial trial{.operators = graph.operators, .cycles = compiler.estimated_cycles()};
  for (size_t index = 0; index < graph.operators.size(); ++index) {
    const Operator& op = graph.operators[index];
    trial.operator_cycles[op.name] = compiler.decision(index).estimated_cycles;
    if (is_auto(op) && runs_winograd(compiler.section(index + 1))) trial.winograd.insert(op.name);
  }
  return trial;
} catch (const DoesNotFit&) {
  return std::nullopt;
}

/// Returns the Winograd layers that stay faster after adding the operators that a direct convolution fuses.
WinogradLayers winners_against_fusion(const Trial& open, const Trial& direct) {
  WinogradLayers winners;
  for (const Operator& op : direct.operators) {
    int64_t cycles = open.cycles_of(op.name);
    for (const FusedOperator& part : op.mapping.fused) cycles += open.cycles_of(part.name);
    if (open.winograd.contains(op.name) && cycles < direct.cycles_of(op.name)) winners.insert(op.name);
  }
  return winners;
}

}  // namespace

bool has_auto_algorithms(const Graph& graph) {
  return std::any_of(graph.operators.begin(), graph.operators.end(), is_auto);
}

void choose_algorithms(Graph& graph, const PassContext& context, PlanCache& cache) {
  const std::optional<Trial> open = try_compiling(graph, context, cache);
  const std::optional<Trial> direct = try_compiling(settled(graph, {}), context, cache);
  // If nothing is found to fit, the graph stays as it is for the compiler to refuse.
  if (!open && !direct) return;
  std::optional<std::pair<int64_t, WinogradLayers>> best;
  if (direct) best = {direct->cycles, {}};
  std::set<WinogradLayers> candidates;
  if (open) candidates = {open->winograd, direct ? winners_against_fusion(*open, *direct) : open->winograd};
  candidates.erase(WinogradLayers());
  // A layer's algorithm changes the layouts of later layers, so each candidate is timed as a whole graph.
  for (const WinogradLayers& layers : candidates) {
    const std::optional<Trial> trial = try_compiling(settled(graph, layers), context, cache);
    if (trial && (!best || trial->cycles < best->first)) best = {trial->cycles, layers};
  }
  if (best) graph = settled(std::move(graph), best->second);
}

void adopt_algorithms(Graph& graph, const Program& program) {
  WinogradLayers layers;
  for (const Section& section : program.sections) {
    if (runs_winograd(section)) layers.insert(section.name);
  }
  graph = settled(std::move(graph), layers);
}

}  // namespace tilesim
