#include "workloads/compiler/partition.hpp"

#include <algorithm>
#include <set>

#include "workloads/compiler/residence/residence.hpp"
#include "workloads/compiler/unit_search.hpp"
#include "workloads/drivers/legality.hpp"

namespace tilesim {
namespace {

constexpr std::array all_units{Unit::tiles, Unit::array, Unit::host};

size_t index_of(Unit unit) { return static_cast<size_t>(unit); }

/// Returns the first unit that supports the operator. A hint for partials is meant for an accelerator, so the
/// host does not stand in for one that lacks them.
Assignment first_supporting_unit(const Architecture& arch, const Graph& graph, const Operator& op) {
  Names causes;
  for (const Unit unit : all_units) {
    if (op.hints.unit ? unit != *op.hints.unit : !has_unit(arch, unit)) continue;
    if (unit == Unit::host && op.hints.partials != nullptr && !causes.empty()) break;
    const std::optional<std::string> cause = why_unsupported(arch, unit, graph, op);
    if (!cause) return {unit, joined(causes, "; ")};
    add_once(causes, *cause);
  }
  op.refuse(joined(causes, "; "));
}

/// Plans every operator on its unit.
std::variant<Partition, Refusal> planned(const Graph& graph, PlanCache& cache, const Sharing& sharing,
                                         std::vector<Assignment> assignments) {
  Partition partition{std::move(assignments)};
  std::vector<bool> on_tiles;
  for (const Assignment& assignment : partition.assignments) {
    const Operator& op = graph.operators[on_tiles.size()];
    on_tiles.push_back(assignment.unit == Unit::tiles);
    partition.dram_plans.emplace_back();
    if (!on_tiles.back()) partition.dram_plans.back() = cache.plan_in_dram(assignment.unit, graph, op);
  }
  partition.activations = keep_results(graph, cache, partition.dram_plans);
  if (std::count(on_tiles.begin(), on_tiles.end(), true) == 0) return partition;
  std::variant<TileProgram, Refusal> tiles = plan_tiles(graph, on_tiles, cache, sharing);
  if (auto* refusal = std::get_if<Refusal>(&tiles)) return std::move(*refusal);
  partition.tiles = std::move(std::get<TileProgram>(tiles));
  return partition;
}

/// Chooses among the tiles, the array and the host.
class UnitChoice {
 public:
  UnitChoice(const Graph& graph, PlanCache& cache, const Sharing& sharing,
             std::vector<Assignment> assignments)
      : graph_(graph),
        cache_(cache),
        sharing_(sharing),
        arch_(cache.arch()),
        assignments_(std::move(assignments)),
        copy_cycles_(graph.values.size()) {
    for (OperatorId index = 0; index < assignments_.size(); ++index) estimate_in_dram(index);
  }

  Partition run() {
    const std::optional<Refusal> refusal = try_all_on_tiles();
    try_units([&](OperatorId index) { return preferred_unit(assignments_[index], false); });
    if (!best_) throw DoesNotFit(refusal.value().message);
    // With fewer operators on the tiles, those that stay there stream less. So a second round may differ.
    for (int round = 0; round < 2 && !refusal; ++round) {
      const std::vector<Unit> units = choose_units(graph_, assignments_, copy_cycles_);
      try_units([&](OperatorId index) { return units[index]; });
    }
    for (OperatorId index = 0; index < assignments_.size(); ++index) {
      assignments_[index].unit = best_->assignments[index].unit;
    }
    best_->assignments = std::move(assignments_);
    return std::move(*best_);
  }

 private:
  void estimate_in_dram(OperatorId index) {
    const Operator& op = graph_.operators[index];
    for (const Unit unit : {Unit::array, Unit::host}) {
      if (op.hints.unit.value_or(unit) != unit || why_unsupported(arch_, unit, graph_, op)) continue;
      assignments_[index].estimates.at(index_of(unit)) =
          cache_.plan_in_dram(unit, graph_, op).plan.estimated_cycles;
    }
  }

  /// Puts all that the tiles support on them, but for any operators that do not fit and can run elsewhere.
  std::optional<Refusal> try_all_on_tiles() {
    constexpr int most_evictions = 8;
    std::vector<Unit> units;
    for (const Assignment& assignment : assignments_) units.push_back(assignment.unit);
    for (int evictions = 0;; ++evictions) {
      std::optional<Refusal> refusal = try_units([&](OperatorId index) { return units[index]; });
      if (!refusal) return std::nullopt;
      Assignment& misfit = assignments_[refusal->op];
      units[refusal->op] = preferred_unit(misfit, false);
      if (units[refusal->op] == Unit::tiles) return refusal;
      misfit.fallback = "it does not fit the tiles";
      if (evictions == most_evictions) return refusal;
    }
  }

  std::optional<Refusal> try_units(const std::function<Unit(OperatorId)>& unit_of) {
    std::vector<Assignment> assignments;
    std::vector<Unit> units;
    for (OperatorId index = 0; index < assignments_.size(); ++index) {
      assignments.push_back({units.emplace_back(unit_of(index))});
    }
    if (!tried_.insert(units).second) return std::nullopt;
    std::variant<Partition, Refusal> outcome = planned(graph_, cache_, sharing_, std::move(assignments));
    if (auto* refusal = std::get_if<Refusal>(&outcome)) return std::move(*refusal);
    auto& partition = std::get<Partition>(outcome);
    if (partition.tiles) learn_from(*partition.tiles);
    if (!best_ || partition.estimated_cycles() < best_->estimated_cycles()) best_ = std::move(partition);
    return std::nullopt;
  }

  /// An operator's estimate on the tiles is its time in a whole program, with what it streams and spills
  /// there.
  void learn_from(const TileProgram& program) {
    for (const TileGraph::Node& node : program.graph().nodes()) {
      std::optional<int64_t>& estimate = assignments_[node.id].estimates.at(index_of(Unit::tiles));
      const int64_t cycles = program.decision(node.id).estimated_cycles;
      estimate = std::min(cycles, estimate.value_or(cycles));
    }
    if (std::exchange(has_copy_costs_, true)) return;
    for (ValueId id = 0; id < copy_cycles_.size(); ++id) {
      const Layout* layout = program.draft().layouts[id];
      // The estimates already include the transfers of a value that is in DRAM anyway.
      if (layout == nullptr || layout->in_dram || !graph_.values[id].producer) continue;
      copy_cycles_[id] = program.graph().read_cycles(id) + arch_.exchange.sync_cycles;
    }
  }

  const Graph& graph_;
  PlanCache& cache_;
  const Sharing& sharing_;
  const Architecture& arch_;
  std::vector<Assignment> assignments_;
  std::vector<int64_t> copy_cycles_;
  bool has_copy_costs_ = false;
  std::set<std::vector<Unit>> tried_;
  std::optional<Partition> best_;
};

}  // namespace

int64_t Partition::estimated_cycles() const {
  int64_t cycles = tiles ? tiles->estimated_cycles() : 0;
  for (const std::optional<PlannedOperator>& planned : dram_plans) {
    cycles = add_cycles(cycles, planned ? planned->plan.estimated_cycles : 0);
  }
  return cycles;
}

Partition partition_of(const Graph& graph, PlanCache& cache, const Sharing& sharing) {
  const Architecture& arch = cache.arch();
  std::vector<Assignment> assignments;
  assignments.reserve(graph.operators.size());
  for (const Operator& op : graph.operators) assignments.push_back(first_supporting_unit(arch, graph, op));
  if (arch.has_tiles && arch.has_array) {
    return UnitChoice(graph, cache, sharing, std::move(assignments)).run();
  }
  std::variant<Partition, Refusal> outcome = planned(graph, cache, sharing, std::move(assignments));
  if (const auto* refusal = std::get_if<Refusal>(&outcome)) throw DoesNotFit(refusal->message);
  return std::move(std::get<Partition>(outcome));
}

}  // namespace tilesim
