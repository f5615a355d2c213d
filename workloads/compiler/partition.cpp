#include "workloads/compiler/partition.hpp"

#include <algorithm>

#include "models/cost/section_cost.hpp"
#include "support/arithmetic.hpp"
#include "workloads/drivers/legality.hpp"
#include "workloads/drivers/tile/cast.hpp"
#include "workloads/kernels/redistribute.hpp"

namespace tilesim {
namespace {

constexpr std::array all_units{Unit::tiles, Unit::array, Unit::host};

size_t index_of(Unit unit) { return static_cast<size_t>(unit); }

/// The first unit that offers the operator. Partials are asked of an accelerator, so the host does not stand
/// in for one that lacks them.
Assignment first_supporting_unit(const Architecture& arch, const Graph& graph, const Operator& op) {
  Names causes;
  for (const Unit unit : all_units) {
    if (op.unit ? unit != *op.unit : !has_unit(arch, unit)) continue;
    if (unit == Unit::host && op.partials_are_given && !causes.empty()) break;
    const std::optional<std::string> cause = why_unsupported(arch, unit, graph, op);
    if (!cause) return {unit, joined(causes, "; ")};
    add_once(causes, *cause);
  }
  op.refuse(joined(causes, "; "));
}

/// The tiles, or the faster of the other two, as far as the operator can run there.
Unit preferred(const Assignment& assignment, bool wants_tiles) {
  const auto& [tiles, array, host] = assignment.estimates;
  if ((wants_tiles && tiles) || (!array && !host)) return Unit::tiles;
  return array && (!host || *array <= *host) ? Unit::array : Unit::host;
}

int64_t transfer_cycles(const Architecture& arch, const Layout& on_tiles, const Format& format,
                        Transfer::Route route) {
  const Layout in_dram = whole_array(on_tiles);
  const bool loads = route == Transfer::Route::from_dram;
  const Transfer transfer{
      route, redistribute(loads ? in_dram : on_tiles, 0, loads ? on_tiles : in_dram, 0, format.bytes())};
  return section_cost(arch, {{Sync(), all_tiles(arch.tiles.count)}, {transfer}}).estimated_cycles;
}

/// As if it had the tiles to itself.
PlanRequest request_alone(const Architecture& arch, const Graph& graph, const Operator& variant) {
  PlanRequest request{arch, graph, variant, {}, {}, arch.tiles.sram_bytes() - arch.tiles.runtime_bytes};
  for (const ValueId id : variant.operands()) {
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

Partition::Partition(const Graph& graph, const Architecture& arch, DramPlanner& dram_planner)
    : graph_(graph), arch_(arch), cross_device_copies_(graph.values.size()) {
  for (const Operator& op : graph.operators) assignments_.push_back(first_supporting_unit(arch, graph, op));
  if (!arch.has_tiles || !arch.has_array) return;
  OperatorPlanner tile_planner;
  for (size_t index = 0; index < assignments_.size(); ++index) estimate(index, dram_planner, tile_planner);
  choose();
}

void Partition::estimate(size_t index, DramPlanner& dram_planner, OperatorPlanner& tile_planner) {
  const Operator& op = graph_.operators[index];
  for (const ValueId id : op.results()) {
    const TensorType& type = graph_.type_of(id);
    if (type.elements() == 0) continue;
    const Layout even = distribute_row_major(type.shape, arch_.tiles.count);
    cross_device_copies_[id] = {transfer_cycles(arch_, even, *type.format, Transfer::Route::from_dram),
                                transfer_cycles(arch_, even, *type.format, Transfer::Route::to_dram)};
  }
  for (const Unit unit : all_units) {
    if (op.unit.value_or(unit) != unit || why_unsupported(arch_, unit, graph_, op)) continue;
    if (unit == Unit::tiles) {
      estimate_on_tiles(index, tile_planner);
    } else {
      assignments_[index].estimates.at(index_of(unit)) = dram_planner.plan(op, unit).estimated_cycles;
    }
  }
}

void Partition::estimate_on_tiles(size_t index, OperatorPlanner& planner) {
  std::optional<int64_t>& cycles = assignments_[index].estimates.at(index_of(Unit::tiles));
  for (const Operator& variant : variants_.emplace_back(tile_variants_of(graph_, graph_.operators[index]))) {
    const PlanRequest request = request_alone(arch_, graph_, variant);
    const Outcome outcome = variant.is_cast() ? plan_cast(request) : planner.plan(request);
    const auto* plan = std::get_if<OperatorPlan>(&outcome);
    if (plan == nullptr || budget_taken(request, *plan) > request.budget_bytes ||
        (cycles && *cycles <= plan->estimated_cycles)) {
      continue;
    }
    cycles = plan->estimated_cycles;
    for (const ValueId id : variant.results()) {
      const Layout layout = variant.is_cast()
                                ? cross_device_copies_[variant.inputs.front()].layout.value_or(plan->result)
                                : plan->result;
      cross_device_copies_[id].store_cycles =
          transfer_cycles(arch_, layout, *graph_.type_of(id).format, Transfer::Route::to_dram);
      cross_device_copies_[id].layout = layout;
    }
  }
  if (!cycles) assignments_[index].fallback = "it does not fit the tiles";
}

int64_t Partition::total_cycles(const std::vector<Unit>& units) const {
  // Where each result is so far. Inputs and constants are put where they are needed before the run.
  std::vector<bool> on_tiles(graph_.values.size(), true);
  std::vector<bool> in_dram(graph_.values.size(), true);
  std::vector<bool> is_even(graph_.values.size(), true);
  int64_t cycles = 0;
  for (size_t index = 0; index < units.size(); ++index) {
    const Operator& op = graph_.operators[index];
    const bool uses_tiles = units[index] == Unit::tiles;
    cycles = checked_add(cycles, assignments_[index].estimates.at(index_of(units[index])).value_or(0));
    for (const ValueId id : op.inputs) {
      std::vector<bool>& needed_in = uses_tiles ? on_tiles : in_dram;
      const CrossDeviceCopy& copy = cross_device_copies_[id];
      const int64_t store_cycles = is_even[id] ? copy.even_store_cycles : copy.store_cycles;
      if (!needed_in[id]) cycles = checked_add(cycles, uses_tiles ? copy.load_cycles : store_cycles);
      needed_in[id] = true;
    }
    for (const ValueId id : op.results()) {
      (uses_tiles ? in_dram : on_tiles)[id] = false;
      is_even[id] = !uses_tiles || (op.is_cast() && is_even[op.inputs.front()]);
    }
  }
  return cycles;
}

/// Moves runs of neighbouring operators on or off the tiles while that helps. One alone may not be worth its
/// transfers.
void Partition::improve(std::vector<Unit>& units) const {
  constexpr size_t longest_run = 8;
  int64_t best = total_cycles(units);
  for (int64_t before = best + 1; best < before;) {
    before = best;
    for (size_t first = 0; first < units.size(); ++first) {
      std::vector<Unit> trial = units;
      const bool to_tiles = units[first] != Unit::tiles;
      for (size_t index = first; index < std::min(units.size(), first + longest_run); ++index) {
        trial[index] = preferred(assignments_[index], to_tiles);
        if (const int64_t cycles = total_cycles(trial); cycles < best) {
          std::tie(best, units) = std::pair(cycles, trial);
        }
      }
    }
  }
}

void Partition::choose() {
  std::vector<Unit> best;
  for (const bool to_tiles : {true, false}) {
    std::vector<Unit> units;
    for (const Assignment& assignment : assignments_) units.push_back(preferred(assignment, to_tiles));
    improve(units);
    if (best.empty() || total_cycles(units) < total_cycles(best)) best = std::move(units);
  }
  for (size_t index = 0; index < best.size(); ++index) assignments_[index].unit = best[index];
}

bool Partition::evict_from_tiles() {
  std::pair<int64_t, Assignment*> largest{0, nullptr};
  for (size_t index = 0; index < assignments_.size(); ++index) {
    Assignment& assignment = assignments_[index];
    if (assignment.unit != Unit::tiles || preferred(assignment, false) == Unit::tiles) continue;
    int64_t bytes = 0;
    for (const ValueId id : graph_.operators[index].inputs) bytes += graph_.type_of(id).bytes();
    if (bytes > largest.first) largest = {bytes, &assignment};
  }
  if (largest.second == nullptr) return false;
  largest.second->estimates.at(index_of(Unit::tiles)).reset();
  largest.second->fallback = "it does not fit the tiles beside the other operators there";
  choose();
  return true;
}

}  // namespace tilesim
