#include "workloads/compiler/sram_planner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

#include "support/arithmetic.hpp"
#include "support/progress.hpp"
#include "workloads/drivers/planner.hpp"
#include "workloads/drivers/tile/cast.hpp"
#include "workloads/kernels/allocator.hpp"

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

/// What the rounds have found out about an operator's budget.
struct Budget {
  int64_t backed_off_bytes = 0;
  int64_t slack_bytes = 0;   ///< What its plan left of the budget.
  bool is_smallest = false;  ///< No smaller plan was found.
};

/// While an operator runs.
struct Occupancy {
  int64_t live_bytes = 0;
  int64_t top = 0;  ///< One past the highest address in use.
};

/// Each operator is planned within what the others seem to leave. Where the finished layout shows that to be
/// too hopeful, because of fragmentation or of later operators' code and constants, it is planned again with
/// less.
class SramPlanner {
 public:
  SramPlanner(const Graph& graph, const Architecture& arch, const std::vector<bool>& in_dram)
      : graph_(graph),
        arch_(arch),
        in_dram_(in_dram),

        origins_(cast_origins(graph)),
        budgets_(graph.operators.size()) {
    for (const Operator& op : graph.operators) variants_.push_back(tile_variants_of(graph, op));
  }

  SramPlan run(const std::function<int64_t(const SramPlan&)>& io_code_bytes) {
    for (int round = 0;; ++round) {
      plan_operators();
      const std::vector<Occupancy> occupancies = lay_out();
      const int64_t fixed_bytes = arch_.tiles.runtime_bytes + code_bytes() + io_code_bytes(plan_);
      if (!back_off(occupancies, fixed_bytes, round)) return std::move(plan_);
    }
  }

 private:
  std::optional<Layout>& layout_of(ValueId id) { return plan_.layouts[origins_[id]]; }
  const std::optional<Layout>& layout_of(ValueId id) const { return plan_.layouts[origins_[id]]; }

  /// An even share, while the value lies nowhere yet.
  int64_t shard_bytes(ValueId id) const {
    if (in_dram_[id] || buffers_[id] != id) return 0;

    const TensorType& type = graph_.type_of(id);
    const std::optional<Layout>& layout = layout_of(id);
    return buffer_bytes(layout ? layout->elements_per_tile : ceil_div(type.elements(), arch_.tiles.count),
                        *type.format);
  }

  Layout even_layout(ValueId id) const {
    const Value& origin = graph_.values[origins_[id]];
    const int64_t tiles = arch_.tiles.count;
    return distribute_row_major(
        origin.type.shape, origin.role == Role::constant ? tiles_for_constant(origin.type, tiles) : tiles);
  }

  void place_evenly(ValueId id) {
    if (!layout_of(id)) layout_of(id) = even_layout(id);
  }

  /// A kernel is not, if only its transform is read.
  bool is_on_tiles(ValueId id) const { return lifetimes_[id].last_use >= 0; }

  void choose_variant(size_t index, const Operator& variant) {
    if (std::exchange(chosen_[index], &variant) != &variant) update_lifetimes();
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
             .layouts = std::vector<std::optional<Layout>>(graph_.values.size())};
    chosen_.clear();
    for (const std::vector<Operator>& variants : variants_) chosen_.push_back(&variants.front());
    buffers_.resize(graph_.values.size());
    std::iota(buffers_.begin(), buffers_.end(), 0);
    update_lifetimes();
    for (ValueId id = 0; id < graph_.values.size(); ++id) {
      if (is_on_tiles(id) && graph_.values[id].role == Role::input) place_evenly(id);
      if (!in_dram_[id]) continue;
      layout_of(id).emplace(distribute_row_major(graph_.type_of(id).shape, 1)).in_dram = true;
    }
    for (size_t index = 0; index < graph_.operators.size(); ++index) {
      report_progress("planning", static_cast<int64_t>(index), std::ssize(graph_.operators));
      if (!graph_.operators[index].is_cast()) plan_operator(index);
    }
    for (ValueId id = 0; id < graph_.values.size(); ++id) {
      if (!is_on_tiles(id)) continue;
      place_evenly(id);
      plan_.layouts[id] = layout_of(id);
    }
    for (const Operator* variant : chosen_) plan_.operands.push_back(variant->operands());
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

  PlanRequest request_for(const Operator& variant) {
    PlanRequest request{arch_, graph_, variant, {}, {}, 0};
    for (const ValueId id : variant.operands()) {
      const bool is_free = !layout_of(id) && graph_.values[origins_[id]].role == Role::constant &&
                           driver_places(graph_, variant, request.layouts.size());
      request.layouts.push_back(layout_of(id) || is_free ? layout_of(id) : even_layout(id));
      request.chains.push_back(is_free ? chain_of(id) : CastChain());
    }
    return request;
  }

  /// All that a tile holds while the operator runs, but for what its driver answers for.
  int64_t bytes_beside(size_t index, const PlanRequest& request) const {
    std::vector<int64_t> bytes(graph_.values.size());
    for (ValueId id = 0; id < bytes.size(); ++id) {
      if (lifetimes_[id].is_live_at(static_cast<int64_t>(index))) bytes[id] = shard_bytes(id);
    }
    const std::vector<ValueId> operands = request.op.operands();
    for (size_t i = 0; i < operands.size(); ++i) {
      const std::optional<Layout>& layout = request.layouts[i];
      if (layout_of(operands[i])) continue;
      bytes[operands[i]] =
          layout ? buffer_bytes(layout->elements_per_tile, *graph_.type_of(operands[i]).format) : 0;
    }
    for (const ValueId id : request.op.results()) bytes[id] = 0;
    return std::accumulate(bytes.begin(), bytes.end(), arch_.tiles.runtime_bytes + code_bytes());
  }

  std::vector<size_t> last_uses_of(size_t index, const Operator& variant) const {
    std::vector<size_t> inputs;
    for (size_t input = 0; input < variant.inputs.size(); ++input) {
      const ValueId buffer = buffers_[variant.inputs[input]];
      const auto readers = std::count_if(variant.inputs.begin(), variant.inputs.end(),
                                         [&](ValueId id) { return buffers_[id] == buffer; });
      if (readers == 1 && lifetimes_[buffer].last_use == static_cast<int64_t>(index)) inputs.push_back(input);
    }
    return inputs;
  }

  struct Attempt {
    PlanRequest request;
    Outcome outcome;

    /// Plans come first, by their cycles; then shortfalls, by what is missing.
    std::pair<bool, int64_t> rank() const {
      if (const auto* plan = std::get_if<OperatorPlan>(&outcome)) {
        return {false, cycles_with_casts(request, *plan)};
      }
      return {true, std::get<OutOfMemory>(outcome).needed_bytes - request.budget_bytes};
    }
  };

  Attempt best_attempt(size_t index) {
    std::optional<Attempt> best;
    for (const Operator& variant : variants_[index]) {
      choose_variant(index, variant);
      PlanRequest request = request_for(variant);
      request.budget_bytes =
          arch_.tiles.sram_bytes() - bytes_beside(index, request) - budgets_[index].backed_off_bytes;
      request.last_uses = last_uses_of(index, variant);
      Attempt attempt{request, planner_.plan(request)};
      if (!best || attempt.rank() < best->rank()) best.emplace(std::move(attempt));
    }
    return std::move(best.value());
  }

  void plan_operator(size_t index) {
    auto [request, outcome] = best_attempt(index);
    choose_variant(index, request.op);
    Budget& budget = budgets_[index];
    if (const auto* out_of_memory = std::get_if<OutOfMemory>(&outcome)) {
      if (budget.backed_off_bytes == 0) {
        refuse(index, *out_of_memory, arch_.tiles.sram_bytes() - request.budget_bytes);
      }
      // Another operator may yet make the room.
      const int64_t missing_bytes = out_of_memory->needed_bytes - request.budget_bytes;
      budget.backed_off_bytes -=
          std::min(budget.backed_off_bytes, std::max(missing_bytes, budget.backed_off_bytes / 16 + 1));
      budget.is_smallest = true;
      return plan_operator(index);
    }
    const OperatorPlan& plan = plan_.operators[index] = std::get<OperatorPlan>(std::move(outcome));
    budget.slack_bytes = request.budget_bytes - budget_taken(request, plan);
    const std::vector<ValueId> operands = request.op.operands();
    for (size_t i = 0; i < operands.size(); ++i) layout_of(operands[i]) = plan.operands[i];
    for (const ValueId id : request.op.results()) layout_of(id) = plan.result;
    if (plan.reused_operand) share_buffer(request.op.result, buffers_[operands[*plan.reused_operand]]);
  }

  /// Assigns the addresses.
  std::vector<Occupancy> lay_out() {
    std::vector<Allocation> buffers = lifetimes_;
    for (ValueId id = 0; id < graph_.values.size(); ++id) {
      buffers[id].bytes = plan_.layouts[id] ? shard_bytes(id) : 0;
    }
    for (int64_t time = 0; time < std::ssize(plan_.operators); ++time) {
      buffers.push_back({plan_.operators[time].scratch_bytes, time, time});
    }
    const std::vector<int64_t> addresses = assign_addresses(buffers);
    const auto scratch = addresses.begin() + std::ssize(graph_.values);
    for (const ValueId owner : buffers_) plan_.addresses.push_back(addresses[owner]);
    plan_.scratch_addresses.assign(scratch, addresses.end());

    std::vector<Occupancy> occupancies(plan_.operators.size());
    for (size_t i = 0; i < buffers.size(); ++i) {
      const Allocation& buffer = buffers[i];
      for (int64_t time = std::max<int64_t>(buffer.first_use, 0);
           time <= std::min(buffer.last_use, std::ssize(occupancies) - 1); ++time) {
        occupancies[time].live_bytes += buffer.bytes;
        occupancies[time].top = std::max(occupancies[time].top, addresses[i] + buffer.bytes);
      }
    }
    return occupancies;
  }

  /// Takes it from the operators that hold the most, since their buffers push the others' up. Returns whether
  /// another round is needed.
  bool back_off(const std::vector<Occupancy>& occupancies, int64_t fixed_bytes, int round) {
    constexpr int most_rounds = 16;
    const auto fullest =
        std::max_element(occupancies.begin(), occupancies.end(), [](const Occupancy& a, const Occupancy& b) {
          return std::tie(a.top, a.live_bytes) < std::tie(b.top, b.live_bytes);
        });
    const int64_t overflow = fullest->top + fixed_bytes - arch_.tiles.sram_bytes();
    if (overflow <= 0) return false;
    std::vector<size_t> shrinkable;
    int64_t most_bytes = 0;
    for (size_t index = 0; index < occupancies.size(); ++index) {
      if (graph_.operators[index].is_cast() || budgets_[index].is_smallest) continue;
      shrinkable.push_back(index);
      most_bytes = std::max(most_bytes, occupancies[index].live_bytes);
    }
    if (shrinkable.empty() || round == most_rounds) {
      const size_t index = fullest - occupancies.begin();
      refuse(index, {fullest->top, plan_.operators[index].largest_scratch}, fixed_bytes);
    }
    // Later rounds take more than is missing, so that they come to an end.
    const int64_t allowed_bytes = std::min(most_bytes - overflow, arch_.tiles.sram_bytes() - fixed_bytes) -
                                  round * round * arch_.tiles.sram_bytes() / 1024;
    for (const size_t index : shrinkable) {
      const int64_t excess = occupancies[index].live_bytes - allowed_bytes;
      if (excess > 0) budgets_[index].backed_off_bytes += budgets_[index].slack_bytes + excess;
    }
    return true;
  }

  /// `other_bytes` is what a tile needs beside the shortfall's own bytes.
  [[noreturn]] void refuse(size_t index, OutOfMemory out_of_memory, int64_t other_bytes) const {
    int64_t constant_bytes = 0;
    for (ValueId id = 0; id < graph_.values.size(); ++id) {
      if (!lifetimes_[id].is_live_at(static_cast<int64_t>(index))) continue;
      out_of_memory.largest = std::max(out_of_memory.largest,
                                       {fmt::format("tensor '{}'", graph_.values[id].name), shard_bytes(id)});
      constant_bytes += graph_.values[id].role == Role::constant ? shard_bytes(id) : 0;
    }
    const Operator& op = graph_.operators[index];
    throw DoesNotFit(
        fmt::format("{}: {} '{}' does not fit: {} {} bytes on a tile, and a tile has {}. The largest part is "
                    "the {}, with {} bytes. "
                    "Resident constants take {}, other operators' code {}, and the runtime {}",
                    to_string(op.location), op.kind(), op.name,
                    out_of_memory.is_lower_bound ? "it needs at least" : "the smallest plan found needs",
                    out_of_memory.needed_bytes + other_bytes, arch_.tiles.sram_bytes(),
                    out_of_memory.largest.name, out_of_memory.largest.bytes, constant_bytes,
                    code_bytes() - plan_.operators[index].code_bytes, arch_.tiles.runtime_bytes));
  }

  const Graph& graph_;
  const Architecture& arch_;
  const std::vector<bool>& in_dram_;
  std::vector<std::vector<Operator>> variants_;
  std::vector<const Operator*> chosen_;  ///< The first form, for an operator that is not planned yet.
  std::vector<Allocation> lifetimes_;
  std::vector<ValueId> origins_;
  /// For each value, the one whose bytes it is: itself, unless it reuses an operand's.
  std::vector<ValueId> buffers_;
  std::vector<Budget> budgets_;
  OperatorPlanner planner_;
  SramPlan plan_;
};

}  // namespace

SramPlan plan_sram(const Graph& graph, const Architecture& arch, const std::vector<bool>& in_dram,
                   const std::function<int64_t(const SramPlan&)>& io_code_bytes) {
  return SramPlanner(graph, arch, in_dram).run(io_code_bytes);
}

}  // namespace tilesim
