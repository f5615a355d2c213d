#include "workloads/compiler/partition.hpp"

#include <algorithm>

#include "models/cost/section_cost.hpp"
#include "workloads/drivers/legality.hpp"
#include "workloads/kernels/redistribute.hpp"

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

int64_t transfer_cycles(const Architecture& arch, const Layout& on_tiles, const Format& format,
                        Transfer::Route route) {
  const Transfer transfer = dram_transfer(route, on_tiles, 0, 0, format.bytes());
  return section_cost(arch, {{Sync(), all_tiles(arch.tiles.count)}, {transfer}}).estimated_cycles;
}

/// Builds the request for an operator as if it had the tiles to itself.
PlanRequest request_alone(const Architecture& arch, const Graph& graph, const Operator& variant) {
  PlanRequest request{arch,    graph,
                      variant, {},
                      {},      arch.tiles.sram_bytes() - arch.tiles.runtime_bytes,
                      {},      constant_sides(graph, variant)};
  for (const ValueId id : variant.operands) {
    const TensorType& type = graph.type_of(id);
    const bool is_free = graph.values[graph.cast_origin(id)].role == Role::constant &&
                         driver_places(graph, variant, request.layouts.size());
    request.layouts.push_back(is_free ? std::nullopt
                                      : std::optional(distribute_row_major(type.shape, arch.tiles.count)));
    request.chains.push_back(is_free ? CastChain{type.format} : CastChain());
    if (!is_free) {
      request.budget_bytes -= buffer_bytes(request.layouts.back().value().elements_per_tile, *type.format);
    }
  }
  return request;
}

}  // namespace

Partition::Partition(const Graph& graph, const Architecture& arch, PlanCache& cache)
    : graph_(graph), arch_(arch), copies_(graph.values.size()), layouts_(graph.values.size()) {
  for (const Operator& op : graph.operators) assignments_.push_back(first_supporting_unit(arch, graph, op));
  if (!arch.has_tiles || !arch.has_array) return;
  cache.begin_attempt();
  for (size_t index = 0; index < assignments_.size(); ++index) estimate(index, cache);
  choose();
}

void Partition::estimate(OperatorId index, PlanCache& cache) {
  const Operator& op = graph_.operators[index];
  for (const ValueId id : op.results) {
    const TensorType& type = graph_.type_of(id);
    if (type.elements() == 0) continue;
    const Layout even = distribute_row_major(type.shape, arch_.tiles.count);
    copies_[id] = {transfer_cycles(arch_, even, *type.format, Transfer::Route::from_dram),
                   transfer_cycles(arch_, even, *type.format, Transfer::Route::to_dram)};
  }
  for (const Unit unit : all_units) {
    if (op.hints.unit.value_or(unit) != unit || why_unsupported(arch_, unit, graph_, op)) continue;
    if (unit == Unit::tiles) {
      estimate_on_tiles(index, cache);
    } else {
      assignments_[index].estimates.at(index_of(unit)) =
          cache.plan_in_dram(unit, arch_, graph_, op).plan.estimated_cycles;
    }
  }
}

void Partition::estimate_on_tiles(OperatorId index, PlanCache& cache) {
  std::optional<int64_t>& cycles = assignments_[index].estimates.at(index_of(Unit::tiles));
  for (const Operator& variant : variants_of(graph_, graph_.operators[index], Unit::tiles)) {
    const PlanRequest request = request_alone(arch_, graph_, variant);
    const Outcome outcome = cache.plan(Unit::tiles, request);
    const auto* plan = std::get_if<Plan>(&outcome);
    if (plan == nullptr || budget_taken(request, *plan) > request.budget_bytes ||
        (cycles && *cycles <= plan->estimated_cycles)) {
      continue;
    }
    cycles = plan->estimated_cycles;
    for (const ValueId id : variant.results) {
      const Layout layout = variant.is_element_cast()
                                ? layouts_[variant.operands.front()].value_or(plan->result)
                                : plan->result;
      copies_[id].store_cycles =
          transfer_cycles(arch_, layout, *graph_.type_of(id).format, Transfer::Route::to_dram);
      layouts_[id] = layout;
    }
  }
  if (!cycles) assignments_[index].fallback = "it does not fit the tiles";
}

void Partition::choose() {
  const std::vector<Unit> units = choose_units(graph_, assignments_, copies_);
  for (OperatorId index = 0; index < units.size(); ++index) assignments_[index].unit = units[index];
}

bool Partition::evict_from_tiles() {
  // Each eviction replans the whole graph, so a large graph evicts a growing number of operators at once.
  constexpr size_t large_graph = 256;
  const size_t count =
      assignments_.size() <= large_graph ? 1 : std::max(assignments_.size() / large_graph, evicted_ / 8);
  std::vector<std::pair<int64_t, OperatorId>> largest_first;
  for (OperatorId index = 0; index < assignments_.size(); ++index) {
    if (assignments_[index].unit != Unit::tiles ||
        preferred_unit(assignments_[index], false) == Unit::tiles) {
      continue;
    }
    int64_t bytes = 0;
    for (const ValueId id : graph_.operators[index].inputs()) bytes += graph_.type_of(id).bytes();
    largest_first.emplace_back(-bytes, index);
  }
  if (largest_first.empty()) return false;
  std::sort(largest_first.begin(), largest_first.end());
  largest_first.resize(std::min(count, largest_first.size()));
  for (const auto& [negated_bytes, index] : largest_first) {
    assignments_[index].estimates.at(index_of(Unit::tiles)).reset();
    assignments_[index].fallback = "it does not fit the tiles beside the other operators there";
  }
  evicted_ += largest_first.size();
  choose();
  return true;
}

}  // namespace tilesim
