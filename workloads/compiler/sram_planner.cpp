#include "workloads/compiler/sram_planner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "support/arithmetic.hpp"
#include "support/progress.hpp"
#include "workloads/drivers/legality.hpp"
#include "workloads/kernels/allocator.hpp"

namespace tilesim {
namespace {

/// Returns Graph::cast_origin() for every value. A value has the same layout as its origin.
std::vector<ValueId> cast_origins(const Graph& graph) {
  std::vector<ValueId> origins = first_axes(graph.values.size());
  for (const Operator& op : graph.operators) {
    if (op.is_element_cast()) origins[op.result()] = origins[op.operands.front()];
  }
  return origins;
}

/// A budget records what the rounds so far have learned about the memory that one operator may use.
struct Budget {
  int64_t backed_off_bytes = 0;
  int64_t slack_bytes = 0;   ///< The operator's plan left this much of its budget unused.
  bool is_smallest = false;  ///< No smaller plan was found.
};

/// An occupancy describes a tile's SRAM while one operator runs.
struct Occupancy {
  int64_t live_bytes = 0;
  int64_t topmost_buffers = 0;  ///< This many live buffers end at the highest address of the whole plan.
};

/// Plans each operator within the SRAM that the others are expected to leave. If the finished memory map
/// overflows, because of fragmentation or of later operators' code and constants, the planner backs off:
/// another round plans the operators with smaller budgets.
class SramPlanner {
 public:
  SramPlanner(const Graph& graph, const Architecture& arch, PlanCache& cache,
              const std::vector<bool>& in_dram)
      : graph_(graph),
        arch_(arch),
        cache_(cache),
        in_dram_(in_dram),
        origins_(cast_origins(graph)),
        casts_of_(graph.values.size()),
        readers_(graph.values.size()),
        is_output_(graph.values.size()),
        budgets_(graph.operators.size()) {
    for (const Operator& op : graph.operators) {
      for (const Operator& variant : variants_.emplace_back(variants_of(graph, op, Unit::tiles))) {
        for (const ValueId id : variant.operands) readers_[id].push_back(variants_.size() - 1);
      }
    }
    for (ValueId id = 0; id < origins_.size(); ++id) casts_of_[origins_[id]].push_back(id);
    for (const ValueId id : graph.outputs) is_output_[id] = true;
    cache.begin_attempt();
  }

  SramPlan run(const std::function<int64_t(const SramPlan&)>& io_code_bytes) {
    for (int round = 0;; ++round) {
      plan_operators();
      const std::vector<Occupancy> occupancies = lay_out();
      const int64_t fixed_bytes = arch_.tiles.runtime_bytes + code_bytes_ + io_code_bytes(plan_);
      if (!back_off(occupancies, fixed_bytes, round)) return std::move(plan_);
    }
  }

 private:
  void set_layout(ValueId id, const Layout& layout) {
    const std::optional<Layout> before = std::exchange(plan_.layouts[origins_[id]], layout);
    if (before && before->elements_per_tile == layout.elements_per_tile) return;
    for (const ValueId alike : casts_of_[origins_[id]]) recount(alike);
  }
  const std::optional<Layout>& layout_of(ValueId id) const { return plan_.layouts[origins_[id]]; }

  /// Returns the bytes that the value takes on a tile. It assumes even shards until the value has a layout.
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
    if (!layout_of(id)) set_layout(id, even_layout(id));
  }

  /// A convolution's weights are not on the tiles if only their transformed filter is read.
  bool is_on_tiles(ValueId id) const { return lifetimes_[id].last_use >= 0; }

  /// Operator i runs at time i. Inputs and constants are live from time -1, and constants and outputs stay
  /// live to the end.
  Allocation lifetime_of(ValueId id) const {
    const Value& value = graph_.values[id];
    const auto reads_it = [&](OperatorId user) {
      return std::count(chosen_[user]->operands.begin(), chosen_[user]->operands.end(), id) > 0;
    };
    const auto first = std::find_if(readers_[id].begin(), readers_[id].end(), reads_it);
    const auto last = std::find_if(readers_[id].rbegin(), readers_[id].rend(), reads_it);
    Allocation lifetime{0, -1, -1};
    if (value.producer) lifetime.first_use = lifetime.last_use = static_cast<int64_t>(*value.producer);
    if (first != readers_[id].end()) {
      // The result of another unit is loaded when it is first needed.
      if (value.role == Role::result && !value.producer) lifetime.first_use = static_cast<int64_t>(*first);
      lifetime.last_use = value.role == Role::constant ? std::ssize(chosen_) : static_cast<int64_t>(*last);
    }
    if (is_output_[id]) lifetime.last_use = std::ssize(chosen_);
    lifetime.last_use = std::max(lifetime.last_use, viewed_until_[id]);
    return lifetime;
  }

  /// Updates the value's part of `live_bytes_`. Summing all values for each operator would be quadratic.
  void recount(ValueId id) {
    const int64_t bytes = lifetimes_[id].is_live_at(now_) ? shard_bytes(id) : 0;
    live_bytes_ += bytes - std::exchange(counted_bytes_[id], bytes);
  }

  /// A lifetime begins and ends only at an operator that reads or writes the value, or a view of it.
  void advance_to(int64_t time) {
    now_ = time;
    for (int64_t index = std::max<int64_t>(time - 1, 0); index <= time; ++index) {
      for (const std::vector<ValueId>* ids : {&chosen_[index]->operands, &chosen_[index]->results}) {
        for (const ValueId id : *ids) recount(buffers_[id]);
      }
    }
  }

  void choose_variant(size_t index, const Operator& variant) {
    const Operator* before = std::exchange(chosen_[index], &variant);
    if (before == &variant) return;
    for (const ValueId id : {before->operands[1], variant.operands[1]}) {
      lifetimes_[id] = lifetime_of(id);
      recount(id);
    }
  }

  void share_buffer(ValueId view, ValueId owner) {
    buffers_[view] = owner;
    viewed_until_[owner] = std::max(viewed_until_[owner], lifetimes_[view].last_use);
    lifetimes_[owner].last_use = std::max(lifetimes_[owner].last_use, viewed_until_[owner]);
    recount(view);
  }

  void begin_round() {
    const size_t values = graph_.values.size();
    plan_ = {.operators = std::vector<PlannedOperator>(graph_.operators.size()),
             .layouts = std::vector<std::optional<Layout>>(values)};
    chosen_.clear();
    for (const std::vector<Operator>& variants : variants_) chosen_.push_back(&variants.front());
    buffers_ = first_axes(values);
    viewed_until_.assign(values, -1);
    counted_bytes_.assign(values, 0);
    now_ = live_bytes_ = code_bytes_ = 0;
    lifetimes_.clear();
    for (ValueId id = 0; id < values; ++id) lifetimes_.push_back(lifetime_of(id));
    for (ValueId id = 0; id < values; ++id) {
      if (is_on_tiles(id) && graph_.values[id].role == Role::input) place_evenly(id);
      if (in_dram_[id]) {
        plan_.layouts[id].emplace(distribute_row_major(graph_.type_of(id).shape, 1)).in_dram = true;
      }
      recount(id);
    }
  }

  void plan_operators() {
    begin_round();
    for (size_t index = 0; index < graph_.operators.size(); ++index) {
      report_progress("planning", static_cast<int64_t>(index), std::ssize(graph_.operators));
      advance_to(static_cast<int64_t>(index));
      if (!graph_.operators[index].is_element_cast()) plan_operator(index);
    }
    for (ValueId id = 0; id < graph_.values.size(); ++id) {
      if (!is_on_tiles(id)) continue;
      place_evenly(id);
      plan_.layouts[id] = layout_of(id);
    }
    // Casts are planned last, because the casts of a constant use the layout that their contraction prefers.
    for (size_t index = 0; index < graph_.operators.size(); ++index) {
      if (graph_.operators[index].is_element_cast()) {
        adopt(index, std::get<Plan>(cache_.plan(Unit::tiles, request_for(*chosen_[index]))));
      }
    }
  }

  const Plan& adopt(size_t index, Plan plan) {
    code_bytes_ += plan.code_bytes;
    return (plan_.operators[index] = {chosen_[index]->operands, std::move(plan)}).plan;
  }

  CastChain chain_of(ValueId id) const {
    CastChain chain{graph_.type_of(origins_[id]).format};
    for (const Operator* cast : graph_.casts_before(id)) {
      chain.push_back(graph_.type_of(cast->result()).format);
    }
    return chain;
  }

  PlanRequest request_for(const Operator& variant) {
    PlanRequest request{
        .arch = arch_, .graph = graph_, .op = variant, .are_constant = constant_sides(graph_, variant)};
    for (const ValueId id : variant.operands) {
      const bool is_free = !layout_of(id) && graph_.values[origins_[id]].role == Role::constant &&
                           driver_places(graph_, variant, request.layouts.size());
      request.layouts.push_back(layout_of(id) || is_free ? layout_of(id) : even_layout(id));
      request.chains.push_back(is_free ? chain_of(id) : CastChain());
    }
    return request;
  }

  /// Returns the bytes that a tile holds while the operator runs, except those in its driver's budget.
  int64_t bytes_beside(const PlanRequest& request) const {
    std::map<ValueId, int64_t> corrected;
    for (size_t index = 0; index < request.layouts.size(); ++index) {
      const ValueId id = request.op.operands[index];
      const std::optional<Layout>& layout = request.layouts[index];
      if (!layout_of(id)) {
        corrected[id] = layout ? buffer_bytes(layout->elements_per_tile, *graph_.type_of(id).format) : 0;
      }
    }
    for (const ValueId id : request.op.results) corrected[id] = 0;
    int64_t bytes = arch_.tiles.runtime_bytes + code_bytes_ + live_bytes_;
    for (const auto& [id, own_bytes] : corrected) bytes += own_bytes - counted_bytes_[id];
    return bytes;
  }

  std::vector<size_t> last_uses_of(size_t index, const Operator& variant) const {
    std::vector<size_t> inputs;
    for (size_t input = 0; input < variant.inputs().size(); ++input) {
      const ValueId buffer = buffers_[variant.operands[input]];
      const auto readers = std::count_if(variant.inputs().begin(), variant.inputs().end(),
                                         [&](ValueId id) { return buffers_[id] == buffer; });
      if (readers == 1 && lifetimes_[buffer].last_use == static_cast<int64_t>(index)) inputs.push_back(input);
    }
    return inputs;
  }

  struct Attempt {
    PlanRequest request;
    Outcome outcome;

    /// Plans rank first, by their cycles. Attempts that ran out of memory follow, by their missing bytes.
    std::pair<bool, int64_t> rank() const {
      if (const auto* plan = std::get_if<Plan>(&outcome)) {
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
          arch_.tiles.sram_bytes() - bytes_beside(request) - budgets_[index].backed_off_bytes;
      // No contraction works in place, and leaving out the last uses lets more contractions share a plan.
      if (!variant.is_contraction()) request.last_uses = last_uses_of(index, variant);
      Attempt attempt{request, cache_.plan(Unit::tiles, request)};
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
      // This operator cannot shrink that far, so it gets some budget back. Another may still make the room.
      const int64_t missing_bytes = out_of_memory->needed_bytes - request.budget_bytes;
      budget.backed_off_bytes -=
          std::min(budget.backed_off_bytes, std::max(missing_bytes, budget.backed_off_bytes / 16 + 1));
      budget.is_smallest = true;
      return plan_operator(index);
    }
    const Plan& plan = adopt(index, std::get<Plan>(std::move(outcome)));
    budget.slack_bytes = request.budget_bytes - budget_taken(request, plan);
    const std::vector<ValueId>& operands = request.op.operands;
    for (size_t i = 0; i < operands.size(); ++i) set_layout(operands[i], plan.operands[i]);
    for (const ValueId id : request.op.results) set_layout(id, plan.result);
    if (plan.reused_operand) share_buffer(request.op.result(), buffers_[operands[*plan.reused_operand]]);
  }

  /// Assigns the addresses, and returns the occupancy during each operator.
  std::vector<Occupancy> lay_out() {
    std::vector<Allocation> buffers = lifetimes_;
    for (ValueId id = 0; id < graph_.values.size(); ++id) {
      buffers[id].bytes = plan_.layouts[id] ? shard_bytes(id) : 0;
    }
    for (int64_t time = 0; time < std::ssize(plan_.operators); ++time) {
      buffers.push_back({plan_.operators[time].plan.kernel->scratch_bytes, time, time});
    }
    const std::vector<int64_t> addresses = assign_addresses(buffers);
    const auto scratch = addresses.begin() + std::ssize(graph_.values);
    for (const ValueId owner : buffers_) plan_.addresses.push_back(addresses[owner]);
    plan_.scratch_addresses.assign(scratch, addresses.end());

    top_ = top_of(buffers, addresses);
    // Each entry holds the change from the previous one, until the prefix sum below.
    std::vector<Occupancy> occupancies(plan_.operators.size() + 2);
    for (size_t i = 0; i < buffers.size(); ++i) {
      for (const auto& [time, sign] :
           {std::pair(std::max<int64_t>(buffers[i].first_use, 0), 1), {buffers[i].last_use + 1, -1}}) {
        occupancies[time].live_bytes += sign * buffers[i].bytes;
        occupancies[time].topmost_buffers += addresses[i] + buffers[i].bytes == top_ ? sign : 0;
      }
    }
    std::partial_sum(occupancies.begin(), occupancies.end(), occupancies.begin(),
                     [](const Occupancy& a, const Occupancy& b) {
                       return Occupancy{a.live_bytes + b.live_bytes, a.topmost_buffers + b.topmost_buffers};
                     });
    occupancies.resize(plan_.operators.size());
    return occupancies;
  }

  /// If SRAM overflows, cuts the budgets of the operators with the most live bytes, since their buffers push
  /// the others to higher addresses. Returns whether another round is needed.
  bool back_off(const std::vector<Occupancy>& occupancies, int64_t fixed_bytes, int round) {
    constexpr int most_rounds = 16;
    const auto fullest =
        std::max_element(occupancies.begin(), occupancies.end(), [](const Occupancy& a, const Occupancy& b) {
          return std::pair(a.topmost_buffers > 0, a.live_bytes) <
                 std::pair(b.topmost_buffers > 0, b.live_bytes);
        });
    const int64_t overflow = top_ + fixed_bytes - arch_.tiles.sram_bytes();
    if (overflow <= 0) return false;
    std::vector<size_t> shrinkable;
    int64_t most_bytes = 0;
    for (size_t index = 0; index < occupancies.size(); ++index) {
      if (graph_.operators[index].is_element_cast() || budgets_[index].is_smallest) continue;
      shrinkable.push_back(index);
      most_bytes = std::max(most_bytes, occupancies[index].live_bytes);
    }
    if (shrinkable.empty() || round == most_rounds) {
      const size_t index = fullest - occupancies.begin();
      refuse(index, {top_, plan_.operators[index].plan.kernel->largest_buffer}, fixed_bytes);
    }
    // Later rounds cut more than the overflow, so that the search converges.
    const int64_t allowed_bytes = std::min(most_bytes - overflow, arch_.tiles.sram_bytes() - fixed_bytes) -
                                  round * round * arch_.tiles.sram_bytes() / 1024;
    for (const size_t index : shrinkable) {
      const int64_t excess = occupancies[index].live_bytes - allowed_bytes;
      if (excess > 0) budgets_[index].backed_off_bytes += budgets_[index].slack_bytes + excess;
    }
    return true;
  }

  /// `other_bytes` is what a tile needs in addition to `out_of_memory.needed_bytes`.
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
                    to_string(op.location), op.type(), op.name,
                    out_of_memory.is_lower_bound ? "it needs at least" : "the smallest plan found needs",
                    out_of_memory.needed_bytes + other_bytes, arch_.tiles.sram_bytes(),
                    out_of_memory.largest.name, out_of_memory.largest.bytes, constant_bytes,
                    code_bytes_ - plan_.operators[index].plan.code_bytes, arch_.tiles.runtime_bytes));
  }

  const Graph& graph_;
  const Architecture& arch_;
  PlanCache& cache_;
  const std::vector<bool>& in_dram_;
  std::vector<std::vector<Operator>> variants_;
  std::vector<const Operator*> chosen_;  ///< An operator has its first variant here until it is planned.
  std::vector<Allocation> lifetimes_;
  std::vector<ValueId> origins_;
  std::vector<std::vector<ValueId>> casts_of_;    ///< Each origin lists itself and all its casts.
  std::vector<std::vector<OperatorId>> readers_;  ///< These operators read the value in some variant.
  std::vector<bool> is_output_;
  std::vector<int64_t> viewed_until_;
  std::vector<int64_t> counted_bytes_;
  int64_t now_ = 0;
  int64_t live_bytes_ = 0;  ///< The live bytes are the sum of `counted_bytes_`.
  int64_t code_bytes_ = 0;
  int64_t top_ = 0;  ///< The top is one past the highest address that any operator uses.
  /// Each value maps to the owner of its buffer, which is the value itself unless it reuses an operand's.
  std::vector<ValueId> buffers_;
  std::vector<Budget> budgets_;

  SramPlan plan_;
};

}  // namespace

SramPlan plan_sram(const Graph& graph, const Architecture& arch, PlanCache& cache,
                   const std::vector<bool>& in_dram,
                   const std::function<int64_t(const SramPlan&)>& io_code_bytes) {
  return SramPlanner(graph, arch, cache, in_dram).run(io_code_bytes);
}

}  // namespace tilesim
