#include "workloads/drivers/graph_planner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include <numeric>
#include <utility>
#include "support/arithmetic.hpp"
#include "support/progress.hpp"
#include "workloads/drivers/allocator.hpp"
#include "workloads/drivers/cast_driver.hpp"
#include "workloads/drivers/planner.hpp"

namespace tilesim {
namespace {

/// Operators run at times 0 and up. Inputs and constants are there from before; constants and outputs stay.
std::vector<Allocation> lifetimes_of(const Graph& graph, const std::vector<const Operator*>& operators) {
  const int64_t end = std::ssize(graph.operators);
  std::vector<Allocation> lifetimes(graph.values.size(), {0, -1, -1});
  for (int64_t time = 0; time < end; ++time) {
    const Operator& op = *operators[time];
    for (const ValueId id : op.results()) lifetimes[id] = {0, time, time};
    for (const ValueId id : op.operands()) {
      // The result of another unit is loaded when it is first needed.
      if (graph.values[id].role == Role::result && lifetimes[id].last_use < 0) lifetimes[id].first_use = time;
      lifetimes[id].last_use = graph.values[id].role == Role::constant ? end : time;
    }
  }
  for (const ValueId id : graph.outputs) lifetimes[id].last_use = end;
  return lifetimes;
}

/// For each value, the one that it is a cast of, through any number of casts. The two lie alike.
std::vector<ValueId> cast_origins(const Graph& graph) {
  std::vector<ValueId> origins(graph.values.size());
  for (ValueId id = 0; id < origins.size(); ++id) origins[id] = id;
  for (const Operator& op : graph.operators) {
    if (op.is_cast()) origins[op.result] = origins[op.inputs.front()];
  }
  return origins;
}

void keep_larger(NamedBytes& largest, NamedBytes candidate) {
  if (candidate.bytes > largest.bytes) largest = std::move(candidate);
}

/// Each operator is planned within what the others seem to leave. Where the finished layout shows that to be
/// too hopeful, because of fragmentation or of later operators' code and constants, it is planned again with
/// less.
class GraphPlanner {
 public:
  GraphPlanner(const Graph& graph, const Architecture& arch, const std::vector<bool>& in_dram)
      : graph_(graph),
        arch_(arch),
        in_dram_(in_dram),

        origins_(cast_origins(graph)),
        withheld_bytes_(graph.operators.size()),
        slack_bytes_(graph.operators.size()) {
    for (const Operator& op : graph.operators) forms_.push_back(tile_forms_of(graph, op));
  }

  GraphPlan run(const std::function<int64_t(const GraphPlan&)>& io_code_bytes) {
    for (int round = 0;; ++round) {
      plan_operators();
      const std::vector<int64_t> tops = lay_out();
      const int64_t fixed_bytes = arch_.tiles.runtime_bytes + code_bytes() + io_code_bytes(plan_);
      if (!withhold_overflow(tops, fixed_bytes, round)) return std::move(plan_);
    }
  }

 private:
  std::optional<Placement>& placement_of(ValueId id) { return plan_.placements[origins_[id]]; }
  const std::optional<Placement>& placement_of(ValueId id) const { return plan_.placements[origins_[id]]; }

  /// An even share, while the value lies nowhere yet.
  int64_t share_bytes(ValueId id) const {
    if (in_dram_[id] || buffers_[id] != id) return 0;

    const TensorType& type = graph_.type_of(id);
    const std::optional<Placement>& placement = plan_.placements[origins_[id]];
    return buffer_bytes(
        placement ? placement->elements_per_tile : ceil_div(type.elements(), arch_.tiles.count),
        *type.format);
  }

  Placement even_placement(ValueId id) const {
    const Value& origin = graph_.values[origins_[id]];
    const int64_t tiles = arch_.tiles.count;
    return spread_row_major(origin.type.shape,
                            origin.role == Role::constant ? tiles_for_constant(origin.type, tiles) : tiles);
  }

  void place_evenly(ValueId id) {
    if (!placement_of(id)) placement_of(id) = even_placement(id);
  }

  /// A kernel is not, if only its transform is read.
  bool is_on_tiles(ValueId id) const { return lifetimes_[id].last_use >= 0; }

  void choose_form(size_t index, const Operator& form) {
    if (std::exchange(chosen_[index], &form) != &form) update_lifetimes();
  }

  void update_lifetimes() {
    lifetimes_ = lifetimes_of(graph_, chosen_);
    for (ValueId id = 0; id < buffers_.size(); ++id) share_buffer(id, buffers_[id]);
  }

  void share_buffer(ValueId view, ValueId owner) {
    buffers_[view] = owner;
    lifetimes_[owner].last_use = std::max(lifetimes_[owner].last_use, lifetimes_[view].last_use);
  }

  int64_t code_bytes() const {
    int64_t bytes = 0;
    for (const OperatorPlan& plan : plan_.operators) bytes += plan.code_bytes;
    return bytes;
  }

  void plan_operators() {
    plan_ = {.operators = std::vector<OperatorPlan>(graph_.operators.size()),
             .placements = std::vector<std::optional<Placement>>(graph_.values.size())};
    chosen_.clear();
    for (const std::vector<Operator>& forms : forms_) chosen_.push_back(&forms.front());
    buffers_.resize(graph_.values.size());
    std::iota(buffers_.begin(), buffers_.end(), 0);
    update_lifetimes();
    for (ValueId id = 0; id < graph_.values.size(); ++id) {
      if (is_on_tiles(id) && graph_.values[id].role == Role::input) place_evenly(id);
      if (!in_dram_[id]) continue;
      placement_of(id).emplace(spread_row_major(graph_.type_of(id).shape, 1)).in_dram = true;
    }
    for (size_t index = 0; index < graph_.operators.size(); ++index) {
      report_progress("planning", static_cast<int64_t>(index), std::ssize(graph_.operators));
      if (!graph_.operators[index].is_cast()) plan_operator(index);
    }
    for (ValueId id = 0; id < graph_.values.size(); ++id) {
      if (!is_on_tiles(id)) continue;
      place_evenly(id);
      plan_.placements[id] = placement_of(id);
    }
    for (const Operator* form : chosen_) plan_.operands.push_back(form->operands());
    // Last, because a constant's casts lie as the matrix operator behind them prefers.
    for (size_t index = 0; index < graph_.operators.size(); ++index) {
      if (graph_.operators[index].is_cast()) {
        plan_.operators[index] = plan_cast(request_for(graph_.operators[index]));
      }
    }
  }

  CastChain chain_of(ValueId id) const {
    CastChain chain{graph_.type_of(origins_[id]).format};
    for (const Operator* cast : graph_.casts_before(id)) chain.push_back(graph_.type_of(cast->result).format);
    return chain;
  }

  PlanRequest request_for(const Operator& form) {
    PlanRequest request{arch_, graph_, form, {}, {}, 0};
    for (const ValueId id : form.operands()) {
      const bool is_free = !placement_of(id) && graph_.values[origins_[id]].role == Role::constant &&
                           driver_places(graph_, form, request.placements.size());
      request.placements.push_back(placement_of(id) || is_free ? placement_of(id) : even_placement(id));
      request.chains.push_back(is_free ? chain_of(id) : CastChain());
    }
    return request;
  }

  /// All that a tile holds while the operator runs, but for what its driver answers for.
  int64_t bytes_beside(size_t index, const PlanRequest& request) const {
    std::vector<int64_t> bytes(graph_.values.size());
    for (ValueId id = 0; id < bytes.size(); ++id) {
      if (lifetimes_[id].is_live_at(static_cast<int64_t>(index))) bytes[id] = share_bytes(id);
    }
    const std::vector<ValueId> operands = request.op.operands();
    for (size_t i = 0; i < operands.size(); ++i) {
      const std::optional<Placement>& placement = request.placements[i];
      if (placement_of(operands[i])) continue;
      bytes[operands[i]] =
          placement ? buffer_bytes(placement->elements_per_tile, *graph_.type_of(operands[i]).format) : 0;
    }
    for (const ValueId id : request.op.results()) bytes[id] = 0;
    return std::accumulate(bytes.begin(), bytes.end(),
                           arch_.tiles.runtime_bytes + code_bytes() + withheld_bytes_[index]);
  }

  struct Attempt {
    PlanRequest request;
    Outcome outcome;

    /// Plans come first, by their cycles; then shortfalls, by what is missing.
    std::pair<bool, int64_t> rank() const {
      if (const auto* plan = std::get_if<OperatorPlan>(&outcome)) {
        return {false, cycles_with_casts(request, *plan)};
      }
      return {true, std::get<Shortfall>(outcome).needed_bytes - request.budget_bytes};
    }
  };

  Attempt best_attempt(size_t index) {
    std::optional<Attempt> best;
    for (const Operator& form : forms_[index]) {
      choose_form(index, form);
      PlanRequest request = request_for(form);
      request.budget_bytes = arch_.tiles.sram_bytes() - bytes_beside(index, request);
      Attempt attempt{request, planner_.plan(request)};
      if (!best || attempt.rank() < best->rank()) best.emplace(std::move(attempt));
    }
    return std::move(best.value());
  }

  void plan_operator(size_t index) {
    auto [request, outcome] = best_attempt(index);
    choose_form(index, request.op);
    if (const auto* shortfall = std::get_if<Shortfall>(&outcome)) {
      refuse(index, *shortfall, arch_.tiles.sram_bytes() - request.budget_bytes);
    }
    const OperatorPlan& plan = plan_.operators[index] = std::get<OperatorPlan>(std::move(outcome));
    slack_bytes_[index] = request.budget_bytes - budget_taken(request, plan);
    const std::vector<ValueId> operands = request.op.operands();
    for (size_t i = 0; i < operands.size(); ++i) placement_of(operands[i]) = plan.operands[i];
    for (const ValueId id : request.op.results()) placement_of(id) = plan.result;
    if (plan.is_view) share_buffer(request.op.result, buffers_[operands.front()]);
  }

  /// Assigns the addresses. Returns the highest in use while each operator runs.
  std::vector<int64_t> lay_out() {
    std::vector<Allocation> buffers = lifetimes_;
    for (ValueId id = 0; id < graph_.values.size(); ++id) {
      buffers[id].bytes = plan_.placements[id] ? share_bytes(id) : 0;
    }
    for (int64_t time = 0; time < std::ssize(plan_.operators); ++time) {
      buffers.push_back({plan_.operators[time].scratch_bytes, time, time});
    }
    const std::vector<int64_t> addresses = assign_addresses(buffers);
    const auto scratch = addresses.begin() + std::ssize(graph_.values);
    for (const ValueId owner : buffers_) plan_.addresses.push_back(addresses[owner]);
    plan_.scratch_addresses.assign(scratch, addresses.end());

    std::vector<int64_t> tops(plan_.operators.size());
    for (int64_t time = 0; time < std::ssize(tops); ++time) {
      for (size_t i = 0; i < buffers.size(); ++i) {
        if (buffers[i].is_live_at(time)) tops[time] = std::max(tops[time], addresses[i] + buffers[i].bytes);
      }
    }
    return tops;
  }

  /// Returns whether another round is needed.
  bool withhold_overflow(const std::vector<int64_t>& tops, int64_t fixed_bytes, int round) {
    constexpr int most_rounds = 12;
    const size_t fullest = std::max_element(tops.begin(), tops.end()) - tops.begin();
    if (tops[fullest] + fixed_bytes <= arch_.tiles.sram_bytes()) return false;
    bool can_shrink = false;
    for (size_t index = 0; index < tops.size(); ++index) {
      const int64_t overflow = tops[index] + fixed_bytes - arch_.tiles.sram_bytes();
      if (overflow <= 0 || graph_.operators[index].is_cast()) continue;
      withheld_bytes_[index] += slack_bytes_[index] + overflow;
      can_shrink = true;
    }
    if (!can_shrink || round == most_rounds) {
      refuse(fullest, {tops[fullest], plan_.operators[fullest].largest_scratch}, fixed_bytes);
    }
    return true;
  }

  /// `other_bytes` is what a tile needs beside the shortfall's own bytes.
  [[noreturn]] void refuse(size_t index, Shortfall shortfall, int64_t other_bytes) const {
    int64_t constant_bytes = 0;
    for (ValueId id = 0; id < graph_.values.size(); ++id) {
      if (!lifetimes_[id].is_live_at(static_cast<int64_t>(index))) continue;
      keep_larger(shortfall.largest, {fmt::format("tensor '{}'", graph_.values[id].name), share_bytes(id)});
      constant_bytes += graph_.values[id].role == Role::constant ? share_bytes(id) : 0;
    }
    const Operator& op = graph_.operators[index];
    throw DoesNotFit(
        fmt::format("{}: {} '{}' does not fit: {} {} bytes on a tile, and a tile has {}. The largest part is "
                    "the {}, with {} bytes. "
                    "Resident constants take {}, other operators' code {}, and the runtime {}",
                    to_string(op.location), op.kind(), op.name,
                    shortfall.is_lower_bound ? "it needs at least" : "the smallest plan found needs",
                    shortfall.needed_bytes + other_bytes, arch_.tiles.sram_bytes(), shortfall.largest.name,
                    shortfall.largest.bytes, constant_bytes, code_bytes() - plan_.operators[index].code_bytes,
                    arch_.tiles.runtime_bytes));
  }

  const Graph& graph_;
  const Architecture& arch_;
  const std::vector<bool>& in_dram_;
  std::vector<std::vector<Operator>> forms_;
  std::vector<const Operator*> chosen_;  ///< The first form, for an operator that is not planned yet.
  std::vector<Allocation> lifetimes_;
  std::vector<ValueId> origins_;
  std::vector<ValueId> buffers_;  ///< For each value, the one whose bytes it is: itself, unless it is a view.
  std::vector<int64_t> withheld_bytes_;  ///< From each operator's budget, after earlier rounds.
  std::vector<int64_t> slack_bytes_;     ///< What its plan left of the budget.
  OperatorPlanner planner_;
  GraphPlan plan_;
};

}  // namespace

GraphPlan plan_graph(const Graph& graph, const Architecture& arch, const std::vector<bool>& in_dram,
                     const std::function<int64_t(const GraphPlan&)>& io_code_bytes) {
  return GraphPlanner(graph, arch, in_dram).run(io_code_bytes);
}

}  // namespace tilesim
