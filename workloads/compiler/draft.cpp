#include "workloads/compiler/draft.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/progress.hpp"

namespace tilesim {
namespace {

/// Describes a live value.
struct Held {
  ValueId id;
  ValueId owner;
  const Layout* layout;  ///< A cast of a constant has none until a driver has chosen the constant's.
  int64_t arena_bytes;   ///< This is zero for a constant, and for a value in DRAM.
};

/// A state is one way to have run the operators so far.
struct State {
  std::vector<Held> held;
  double priced_cycles = 0;
  size_t parent = 0;  ///< This is the state's index among those before the last operator.
  Step step;

  const Held* find(ValueId id) const {
    const auto found =
        std::find_if(held.begin(), held.end(), [&](const Held& each) { return each.id == id; });
    return found != held.end() ? &*found : nullptr;
  }

  int64_t arena_bytes() const {
    int64_t bytes = 0;
    for (auto value = held.begin(); value != held.end(); ++value) {
      const auto shares_buffer = [&](const Held& other) { return other.owner == value->owner; };
      // An owner comes before its views, so only a view has to look for an earlier value in its buffer.
      if (value->owner == value->id || std::none_of(held.begin(), value, shares_buffer))
        bytes += value->arena_bytes;
    }
    return bytes;
  }

  bool has_same_memories(const State& other) const {
    return std::equal(
        held.begin(), held.end(), other.held.begin(), other.held.end(),
        [](const Held& a, const Held& b) { return (a.arena_bytes > 0) == (b.arena_bytes > 0); });
  }
};

/// Runs a beam search over the operators. Its states differ in which live values are in DRAM.
class Drafter {
 public:
  /// A value may spill if it ever has to share the tiles with at least `crowded_bytes`.
  Drafter(const TileGraph& graph, const Terms& terms, int64_t crowded_bytes)
      : graph_(graph), values_(graph.graph().values), terms_(terms), crowded_bytes_(crowded_bytes) {}

  std::variant<Draft, Misfit> run() {
    history_.push_back(first_states());
    for (time_ = 0; time_ < graph_.end_time(); ++time_) {
      report_progress("planning", time_, graph_.end_time());
      misfit_.reset();
      std::vector<State> next;
      for (size_t parent = 0; parent < history_.back().size(); ++parent) add_successors(parent, next);
      if (next.empty()) return misfit_.value();
      for (State& done : history_.back()) done.held = {};
      history_.push_back(best_of(std::move(next)));
    }
    return draft_from_history();
  }

 private:
  bool may_spill(ValueId id) const {
    return !graph_.use(id).memory && graph_.use(id).crowd_bytes >= crowded_bytes_;
  }
  bool is_streamed(ValueId id) const {
    const bool is_chosen = terms_.streamed[id] && values_[id].role == Role::constant;
    return graph_.use(id).memory.value_or(is_chosen ? Memory::dram : Memory::sram) == Memory::dram;
  }

  Held holding(ValueId id, const Layout* layout) const {
    const bool is_in_arena = !layout->in_dram && values_[id].role != Role::constant;
    return {id, id, layout,
            is_in_arena ? buffer_bytes(layout->elements_per_tile, *values_[id].type.format) : 0};
  }

  /// The inputs start in SRAM, or some of them in DRAM: any few, or else those that would hold the most room.
  std::vector<State> first_states() const {
    State resident;
    std::vector<size_t> spillable;
    for (ValueId id = 0; id < values_.size(); ++id) {
      if (values_[id].role != Role::input || graph_.use(id).last_time < 0) continue;
      if (may_spill(id)) spillable.push_back(resident.held.size());
      resident.held.push_back(
          holding(id, is_streamed(id) ? graph_.row_major_layout(id) : graph_.even_layout(id)));
    }
    const auto room_held = [&](size_t index) {
      return real(resident.held[index].arena_bytes) * real(graph_.use(resident.held[index].id).last_time + 1);
    };
    std::stable_sort(spillable.begin(), spillable.end(),
                     [&](size_t a, size_t b) { return room_held(a) > room_held(b); });
    const bool tries_all = spillable.size() <= 3;
    std::vector<State> states(tries_all ? size_t{1} << spillable.size() : 9, resident);
    for (size_t choice = 0; choice < states.size(); ++choice) {
      for (size_t rank = 0; rank < spillable.size(); ++rank) {
        Held& input = states[choice].held[spillable[rank]];
        const bool spills = tries_all ? (choice >> rank & 1) != 0 : 8 * rank < choice * spillable.size();
        if (spills) input = holding(input.id, graph_.row_major_layout(input.id));
      }
    }
    return states;
  }

  /// Returns null for a constant in SRAM that has no layout yet, and for a cast of one.
  const Layout* layout_in(const State& state, ValueId id) const {
    const Held* held = state.find(id);
    if (held == nullptr) return is_streamed(id) ? graph_.row_major_layout(id) : nullptr;
    if (held->layout != nullptr) return held->layout;
    const Held* origin = state.find(graph_.use(id).origin);
    return origin != nullptr ? origin->layout : nullptr;
  }

  CastChain chain_of(ValueId id) const {
    CastChain chain{values_[graph_.use(id).origin].type.format};
    for (const Operator* cast : graph_.graph().casts_before(id))
      chain.push_back(values_[cast->result()].type.format);
    return chain;
  }

  /// Returns whether the operand is the only live value in its buffer, and is not needed afterwards.
  bool is_last_use(const State& state, const Operator& op, size_t input) const {
    const Held* held = state.find(op.operands[input]);
    if (held == nullptr || held->arena_bytes == 0) return false;
    return std::all_of(state.held.begin(), state.held.end(), [&](const Held& other) {
      return other.owner != held->owner ||
             (graph_.use(other.id).last_time == time_ &&
              std::count(op.operands.begin(), op.operands.end(), other.id) == (&other == held ? 1 : 0));
    });
  }

  TileQuery query_for(const State& state, const TileGraph::Variant& variant) const {
    const Operator& op = variant.op;
    TileQuery query{variant.signature};
    for (size_t operand = 0; operand < op.operands.size(); ++operand) {
      const ValueId id = op.operands[operand];
      const Layout* layout = layout_in(state, id);
      const bool is_free = layout == nullptr && driver_places(graph_.graph(), op, operand);
      query.layouts.push_back(layout != nullptr || is_free ? layout
                                                           : graph_.even_layout(graph_.use(id).origin));
      query.chains.push_back(is_free ? chain_of(id) : CastChain());
      // Only an elementwise operator works in place, and leaving out the last uses lets others share a plan.
      if (op.is<ElementwiseAttributes>() && is_last_use(state, op, operand))
        query.last_uses.push_back(operand);
    }
    return query;
  }

  /// A cast of a constant is planned last, because it runs in the layout that the constant's reader prefers.
  bool is_deferred(const State& state, const Operator& op) const {
    return op.is_element_cast() && layout_in(state, op.operands.front()) == nullptr &&
           graph_.use(op.result()).memory != Memory::dram &&
           4 * graph_.even_shard_bytes(op.result()) <= terms_.arena_bytes;
  }

  void add_successors(size_t parent, std::vector<State>& next) {
    const State& state = history_.back()[parent];
    const TileGraph::Node& node = graph_.nodes()[time_];
    const int64_t budget_bytes = terms_.arena_bytes - state.arena_bytes();
    for (const TileGraph::Variant& variant : node.variants) {
      const Operator& op = variant.op;
      Step step{&op, nullptr, query_for(state, variant), budget_bytes};
      if (is_deferred(state, op)) {
        next.push_back(after(parent, step, 0));
        continue;
      }
      const auto memories_hold = [&](const auto& test) {
        return std::any_of(op.results.begin(), op.results.end(), test);
      };
      const auto try_into = [&](Destination destination) {
        step.query.destination = destination;
        const TileAnswer& answer = answer_for(graph_, node, terms_, step);
        if (answer.plan != nullptr) next.push_back(after(parent, step, answer.priced_cycles));
        if (answer.plan == nullptr) note_misfit(state, answer.out_of_memory);
        return answer.plan != nullptr;
      };
      const bool fits = !memories_hold([&](ValueId id) { return graph_.use(id).memory == Memory::dram; }) &&
                        try_into(Destination::sram);
      // A view of a tensor in DRAM costs nothing there.
      const bool could_be_view =
          op.is<ReshapeAttributes, TransposeAttributes>() && step.query.layouts.front()->in_dram;
      if (memories_hold([&](ValueId id) { return graph_.use(id).memory == Memory::sram; }) ||
          (fits && !could_be_view && !may_spill(op.result()))) {
        continue;
      }
      try_into(memories_hold([&](ValueId id) { return graph_.use(id).is_seen_outside; })
                   ? Destination::row_major_dram
                   : Destination::dram);
    }
  }

  State after(size_t parent, const Step& step, double priced_cycles) const {
    const State& before = history_.back()[parent];
    State state{before.held, before.priced_cycles + priced_cycles, parent, step};
    const Operator& op = *step.op;
    if (step.plan == nullptr) {
      state.held.push_back({op.result(), op.result(), nullptr, graph_.even_shard_bytes(op.result())});
    } else {
      for (size_t operand = 0; operand < op.operands.size(); ++operand) {
        if (layout_in(state, op.operands[operand]) != nullptr) continue;
        state.held.push_back(holding(graph_.use(op.operands[operand]).origin, step.plan->operands[operand]));
      }
      for (const ValueId id : op.results) state.held.push_back(holding(id, step.plan->result));
      if (const std::optional<size_t> reused = step.plan->plan.reused_operand) {
        const Held* viewed = before.find(op.operands[*reused]);
        state.held.back().owner = viewed != nullptr ? viewed->owner : op.operands[*reused];
        if (viewed == nullptr || viewed->arena_bytes == 0) state.held.back().arena_bytes = 0;
      }
    }
    std::erase_if(state.held, [&](const Held& held) { return graph_.use(held.id).last_time <= time_; });
    return state;
  }

  void note_misfit(const State& state, OutOfMemory out_of_memory) {
    out_of_memory.needed_bytes += state.arena_bytes();
    if (misfit_ && misfit_->out_of_memory.needed_bytes <= out_of_memory.needed_bytes) return;
    for (const Held& held : state.held) {
      if (held.arena_bytes <= out_of_memory.largest.bytes) continue;
      out_of_memory.largest = {fmt::format("tensor '{}'", values_[held.id].name), held.arena_bytes};
    }
    misfit_ = {graph_.nodes()[time_].id, out_of_memory};
  }

  /// Adds what the state has yet to pay, to read the values that it has in DRAM.
  double outlook_of(const State& state) const {
    const double exposed_share = graph_.arch().tiles.dma_engines > 0 ? 0.5 : 1;
    double cycles = state.priced_cycles;
    for (const Held& held : state.held) {
      if (held.layout == nullptr || !held.layout->in_dram) continue;
      const std::vector<int64_t>& reads = graph_.use(held.id).read_times;
      cycles += exposed_share * real(graph_.read_cycles(held.id)) *
                real(reads.end() - std::upper_bound(reads.begin(), reads.end(), time_));
    }
    return cycles;
  }

  /// Keeps the cheapest state for each choice of memories, and of those the few best and the leanest.
  std::vector<State> best_of(std::vector<State> states) const {
    constexpr size_t beam_width = 5;
    if (states.size() == 1) return states;
    std::vector<std::pair<double, size_t>> ranking;
    for (const State& state : states) ranking.emplace_back(outlook_of(state), ranking.size());
    std::sort(ranking.begin(), ranking.end());
    std::vector<State> kept;
    for (const auto& entry : ranking) {
      State& state = states[entry.second];
      const auto covers_it = [&](const State& other) {
        return other.has_same_memories(state) && 3 * other.arena_bytes() <= 4 * state.arena_bytes();
      };
      if (std::any_of(kept.begin(), kept.end(), covers_it)) continue;
      if (kept.size() > beam_width && state.arena_bytes() < kept.back().arena_bytes()) kept.pop_back();
      if (kept.size() <= beam_width) kept.push_back(std::move(state));
    }
    return kept;
  }

  Draft draft_from_history() const {
    Draft draft{std::vector<Step>(graph_.nodes().size()), std::vector<const Layout*>(values_.size()),
                first_axes(values_.size())};
    size_t index = 0;
    for (size_t time = draft.steps.size(); time-- > 0; index = history_[time + 1][index].parent) {
      draft.steps[time] = history_[time + 1][index].step;
    }
    for (const Step& step : draft.steps) {
      if (step.plan == nullptr) continue;
      const Operator& op = *step.op;
      for (size_t operand = 0; operand < op.operands.size(); ++operand) {
        const ValueId id = op.operands[operand];
        if (draft.layouts[id] == nullptr && draft.layouts[graph_.use(id).origin] == nullptr) {
          draft.layouts[graph_.use(id).origin] = step.plan->operands[operand];
        }
        draft.layouts[id] = step.plan->operands[operand];
      }
      for (const ValueId id : op.results) draft.layouts[id] = step.plan->result;
      if (const auto reused = step.plan->plan.reused_operand)
        draft.owners[op.result()] = draft.owners[op.operands[*reused]];
    }
    plan_deferred_casts(draft);
    return draft;
  }

  void plan_deferred_casts(Draft& draft) const {
    for (size_t time = 0; time < draft.steps.size(); ++time) {
      Step& step = draft.steps[time];
      if (step.plan != nullptr) continue;
      for (size_t operand = 0; operand < step.op->operands.size(); ++operand) {
        const Layout*& layout = draft.layouts[step.op->operands[operand]];
        if (layout == nullptr) layout = step.query.layouts[operand];
        step.query.layouts[operand] = layout;
      }
      step.budget_bytes = most_tensor_elements * 8;
      answer_for(graph_, graph_.nodes()[time], terms_, step);
      draft.layouts[step.op->result()] = step.plan->result;
    }
  }

  const TileGraph& graph_;
  const std::vector<Value>& values_;
  const Terms& terms_;
  int64_t crowded_bytes_;
  int64_t time_ = 0;
  std::vector<std::vector<State>> history_;  ///< Entry t has the states before operator t, best first.
  std::optional<Misfit> misfit_;
};

}  // namespace

const TileAnswer& answer_for(const TileGraph& graph, const TileGraph::Node& node, const Terms& terms,
                             Step& step) {
  const Prices prices{terms.cycles_per_byte / real(node.like_nodes), terms.cycles_per_byte};
  const auto ask = [&](Overlap overlap) {
    step.query.overlap = overlap;
    return &graph.cache().plan_on_tiles(graph.graph(), *step.op, step.query, step.budget_bytes, prices);
  };
  const std::vector<const Layout*>& layouts = step.query.layouts;
  const bool has_dma = graph.arch().tiles.dma_engines > 0 &&
                       (step.query.destination != Destination::sram ||
                        std::any_of(layouts.begin(), layouts.end(),
                                    [](const Layout* each) { return each != nullptr && each->in_dram; }));
  const TileAnswer* answer = ask(has_dma ? Overlap::double_buffers : Overlap::none);
  if (has_dma && (answer->plan == nullptr || 2 * answer->plan->budget_bytes > step.budget_bytes)) {
    const TileAnswer* single = ask(Overlap::single_buffers);
    const bool is_better =
        answer->plan == nullptr || (single->plan != nullptr && single->priced_cycles < answer->priced_cycles);
    if (is_better) answer = single;
  }
  step.plan = answer->plan;
  return *answer;
}

std::variant<Draft, Misfit> draft_for(const TileGraph& graph, const Terms& terms) {
  // Where values take only a small part of the arena, spilling them cannot pay, and is tried only if need be.
  std::variant<Draft, Misfit> outcome = Drafter(graph, terms, terms.arena_bytes / 4).run();
  return std::holds_alternative<Draft>(outcome) ? outcome : Drafter(graph, terms, 0).run();
}

}  // namespace tilesim
