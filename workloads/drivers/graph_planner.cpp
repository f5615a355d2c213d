#include "workloads/drivers/graph_planner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "support/arithmetic.hpp"
#include "workloads/drivers/allocator.hpp"
#include "workloads/drivers/cast_driver.hpp"
#include "workloads/drivers/matrix/driver.hpp"

namespace tilesim {
namespace {

/// Operators run at times 0 and up. Inputs and constants are there from before; constants and outputs stay.
std::vector<Allocation> lifetimes_of(const Graph& graph) {
  const int64_t end = std::ssize(graph.operators);
  std::vector<Allocation> lifetimes(graph.values.size(), {0, -1, -1});
  for (int64_t time = 0; time < end; ++time) {
    const Operator& op = graph.operators[time];
    lifetimes[op.result] = {0, time, time};
    for (const ValueId id : op.operands()) {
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
  GraphPlanner(const Graph& graph, const Architecture& arch)
      : graph_(graph),
        arch_(arch),
        lifetimes_(lifetimes_of(graph)),
        origins_(cast_origins(graph)),
        withheld_bytes_(graph.operators.size()),
        slack_bytes_(graph.operators.size()) {}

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

  /// An even share, while the value lies nowhere yet.
  int64_t share_bytes(ValueId id) const {
    const TensorType& type = graph_.type_of(id);
    const std::optional<Placement>& placement = plan_.placements[origins_[id]];
    return buffer_bytes(
        placement ? placement->elements_per_tile : ceil_div(type.elements(), arch_.tiles.count),
        *type.format);
  }

  void place_evenly(ValueId id) {
    if (placement_of(id)) return;
    const Value& origin = graph_.values[origins_[id]];
    const int64_t tiles = arch_.tiles.count;
    placement_of(id) = spread_row_major(
        origin.type.shape, origin.role == Role::constant ? tiles_for_constant(origin.type, tiles) : tiles);
  }

  int64_t code_bytes() const {
    int64_t bytes = 0;
    for (const OperatorPlan& plan : plan_.operators) bytes += plan.code_bytes;
    return bytes;
  }

  void plan_operators() {
    plan_ = {.operators = std::vector<OperatorPlan>(graph_.operators.size()),
             .placements = std::vector<std::optional<Placement>>(graph_.values.size())};
    const std::vector<bool> used = graph_.used_values();
    for (ValueId id = 0; id < used.size(); ++id) {
      if (used[id] && graph_.values[id].role == Role::input) place_evenly(id);
    }
    for (size_t index = 0; index < graph_.operators.size(); ++index) {
      if (!graph_.operators[index].is_cast()) plan_matrix_operator(index);
    }
    for (ValueId id = 0; id < used.size(); ++id) {
      if (!used[id] && graph_.values[id].role != Role::result) continue;
      place_evenly(id);
      plan_.placements[id] = placement_of(id);
    }
    // Last, because a constant's casts lie as the matrix operator behind them prefers.
    for (size_t index = 0; index < graph_.operators.size(); ++index) {
      if (graph_.operators[index].is_cast()) {
        plan_.operators[index] = plan_cast(request_for(graph_.operators[index]));
      }
    }
  }

  CastChain chain_of(ValueId id) const {
    CastChain chain{graph_.type_of(id).format};
    for (auto op = graph_.operators.rbegin(); id != origins_[id]; ++op) {
      if (op->result != id) continue;
      id = op->inputs.front();
      chain.insert(chain.begin(), graph_.type_of(id).format);
    }
    return chain;
  }

  PlanRequest request_for(const Operator& op) {
    PlanRequest request{arch_, graph_, op, {}, {}, 0};
    for (const ValueId id : op.operands()) {
      request.placements.push_back(placement_of(id));
      request.chains.push_back(placement_of(id) ? CastChain() : chain_of(id));
    }
    return request;
  }

  void plan_matrix_operator(size_t index) {
    const Operator& op = graph_.operators[index];
    const std::vector<ValueId> operands = op.operands();
    for (size_t i = 0; i < operands.size(); ++i) {
      // The driver places only the two factors, and only if they are different tensors.
      if (i >= 2 || origins_[operands[0]] == origins_[operands[1]]) place_evenly(operands[i]);
    }
    PlanRequest request = request_for(op);
    int64_t taken_bytes = arch_.tiles.runtime_bytes + code_bytes() + withheld_bytes_[index];
    for (ValueId id = 0; id < graph_.values.size(); ++id) {
      const bool drivers_own =
          id == op.result || (!placement_of(id) && std::count(operands.begin(), operands.end(), id) > 0);
      if (!drivers_own && lifetimes_[id].is_live_at(static_cast<int64_t>(index))) {
        taken_bytes += share_bytes(id);
      }
    }
    request.budget_bytes = arch_.tiles.sram_bytes() - taken_bytes;
    auto outcome = matrix_driver_.plan(request);
    if (const auto* shortfall = std::get_if<Shortfall>(&outcome)) refuse(index, *shortfall, taken_bytes);

    const OperatorPlan& plan = plan_.operators[index] = std::get<OperatorPlan>(std::move(outcome));
    slack_bytes_[index] = request.budget_bytes - budget_taken(request, plan);
    for (size_t i = 0; i < operands.size(); ++i) placement_of(operands[i]) = plan.operands[i];
    placement_of(op.result) = plan.result;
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
    plan_.addresses.assign(addresses.begin(), scratch);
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
                    "All constants take {}, other operators' code {}, and the runtime {}",
                    to_string(op.location), op.kind(), op.name,
                    shortfall.is_lower_bound ? "it needs at least" : "the smallest plan found needs",
                    shortfall.needed_bytes + other_bytes, arch_.tiles.sram_bytes(), shortfall.largest.name,
                    shortfall.largest.bytes, constant_bytes, code_bytes() - plan_.operators[index].code_bytes,
                    arch_.tiles.runtime_bytes));
  }

  const Graph& graph_;
  const Architecture& arch_;
  std::vector<Allocation> lifetimes_;
  std::vector<ValueId> origins_;
  std::vector<int64_t> withheld_bytes_;  ///< From each operator's budget, after earlier rounds.
  std::vector<int64_t> slack_bytes_;     ///< What its plan left of the budget.
  MatrixDriver matrix_driver_;
  GraphPlan plan_;
};

}  // namespace

GraphPlan plan_graph(const Graph& graph, const Architecture& arch,
                     const std::function<int64_t(const GraphPlan&)>& io_code_bytes) {
  return GraphPlanner(graph, arch).run(io_code_bytes);
}

}  // namespace tilesim
