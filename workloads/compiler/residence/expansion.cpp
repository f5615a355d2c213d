#include "workloads/compiler/residence/expansion.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "workloads/ops/attention.hpp"

namespace tilesim {
namespace {

using Variant = TileGraph::Variant;

class Expander {
 public:
  Expander(const TileGraph& graph, const Terms& terms, Lattice& lattice, int64_t time, size_t from)
      : graph_(graph),
        terms_(terms),
        lattice_(lattice),
        time_(time),
        from_(from),
        frontier_(lattice.at(time)[from]),
        node_(graph.nodes()[time]) {}

  Expansion run() && {
    for (const Variant& variant : node_.variants) {
      const bool is_kept = !would_crowd(variant.op) && add_edges(variant, Destination::sram);
      const Operator& op = variant.op;
      const auto any_result = [&](const auto& test) {
        return std::any_of(op.results.begin(), op.results.end(),
                           [&](ValueId id) { return test(graph_.use(id)); });
      };
      // A view of a tensor in DRAM costs nothing there, and state stays where it is.
      const Layout* first = layout_of(op.operands.front(), {});
      const bool could_be_view = op.is<ReshapeAttributes, TransposeAttributes, UpdateAttributes>() &&
                                 (first == nullptr || first->in_dram);
      if (is_kept && !could_be_view && !terms_.lets_spill(graph_.use(op.result()))) continue;
      const bool is_seen_outside = any_result([](const TileGraph::Use& use) { return use.is_seen_outside; });
      add_edges(variant, is_seen_outside ? Destination::row_major_dram : Destination::dram);
    }
    return std::move(expansion_);
  }

 private:
  using Streamed = std::vector<ValueId>;

  /// Returns null for a resident constant that has no layout yet, and for a cast of one.
  const Layout* layout_of(ValueId id, const Streamed& streamed) const {
    const LiveValue* value = frontier_.find(id);
    if (value == nullptr) {
      if (const Sharing::Place* place = graph_.use(id).place) return place->layout;
      const bool is_in_dram =
          graph_.use(id).memory == Memory::dram || std::count(streamed.begin(), streamed.end(), id) > 0;
      return is_in_dram ? graph_.stored_layout(id) : nullptr;
    }
    if (value->layout != nullptr) return value->layout;
    const LiveValue* origin = frontier_.find(graph_.use(id).origin);
    return origin != nullptr ? origin->layout : nullptr;
  }

  /// Where nearly all weights are streamed, a quarter of the arena stays free for their buffers. A plan with
  /// less has thousands of steps, which take long to cost and seldom win.
  bool would_crowd(const Operator& op) const {
    if (!graph_.dwarfs_sram() || graph_.use(op.result()).memory ||
        op.is<ReshapeAttributes, UpdateAttributes>()) {
      return false;
    }
    int64_t bytes = graph_.even_shard_bytes(op.result());
    for (const LiveValue& value : *frontier_.values) {
      if (graph_.use(value.id).last_time > time_ || multiplies(op)) bytes += value.arena_bytes;
    }
    return 4 * bytes > 3 * terms_.arena_bytes;
  }

  bool could_pay_to_stream(const Operator& op, ValueId id) const {
    const TileGraph::Use& use = graph_.use(id);
    if (!graph_.graph().is_constant(id) || use.memory || use.read_times.front() != time_) return false;
    if (terms_.assumes_prefetches && op.is_contraction() && id == op.operands[1]) return true;
    // Streaming also spares padding and descriptors, and the DMA may hide most of its time.
    const double least_share = graph_.arch().tiles.dma_engines > 0 ? 0.02 : 0.3;
    const double price = terms_.cycles_per_byte * real(graph_.even_shard_bytes(id));
    return price > least_share * real(graph_.read_cycles(id));
  }

  /// Returns the sets of constants that it could pay to stream: none, the largest, and all.
  std::vector<Streamed> streaming_choices(const Operator& op) const {
    Streamed candidates;
    for (const ValueId id : op.operands) {
      if (could_pay_to_stream(op, id) && std::count(candidates.begin(), candidates.end(), id) == 0) {
        candidates.push_back(id);
      }
    }
    std::stable_sort(candidates.begin(), candidates.end(), [&](ValueId a, ValueId b) {
      return graph_.even_shard_bytes(a) > graph_.even_shard_bytes(b);
    });
    std::vector<Streamed> choices{{}};
    if (!candidates.empty()) choices.push_back({candidates.front()});
    if (candidates.size() > 1) choices.push_back(candidates);
    return choices;
  }

  /// Returns whether the operand is the only live value in its buffer, and is not needed afterwards.
  bool is_last_use(const Operator& op, ValueId id) const {
    const LiveValue* value = frontier_.find(id);
    if (value == nullptr || value->arena_bytes == 0) return false;
    return std::all_of(frontier_.values->begin(), frontier_.values->end(), [&](const LiveValue& other) {
      return other.owner != value->owner ||
             (graph_.use(other.id).last_time == time_ &&
              std::count(op.operands.begin(), op.operands.end(), other.id) == (&other == value ? 1 : 0));
    });
  }

  CastChain chain_of(ValueId id) const {
    const Graph& graph = graph_.graph();
    CastChain chain{graph.stored_type_of(id).format};
    while (id != graph_.use(id).origin) {
      id = graph.producer_of(id)->operands.front();
      chain.insert(chain.begin(), graph.type_of(id).format);
    }
    return chain;
  }

  TileQuery query_for(const Variant& variant, const Streamed& streamed, Destination destination) const {
    const Operator& op = variant.op;
    TileQuery query{.signature = variant.signature, .destination = destination};
    bool uses_dram = destination != Destination::sram;
    for (size_t operand = 0; operand < op.operands.size(); ++operand) {
      const ValueId id = op.operands[operand];
      const Layout* layout = layout_of(id, streamed);
      const bool is_free = layout == nullptr && driver_places(graph_.graph(), op, operand);
      uses_dram = uses_dram || (layout != nullptr && layout->in_dram);
      query.layouts.push_back(layout != nullptr || is_free ? layout
                                                           : graph_.even_layout(graph_.use(id).origin));
      query.chains.push_back(is_free ? chain_of(id) : CastChain());
      // Only an elementwise operator works in place, and leaving out the last uses lets others share a plan.
      if (op.is<ElementwiseAttributes>() && is_last_use(op, id)) query.last_uses.push_back(operand);
    }
    query.fetches_from_tiles = op.is_contraction() && graph_.fetches_from_tiles();
    if ((uses_dram && graph_.arch().tiles.dma_engines > 0) || query.fetches_from_tiles) {
      query.overlap = Overlap::double_buffers;
    }
    return query;
  }

  /// A cast of a constant is planned last, because it runs in the layout that the constant's reader prefers.
  bool can_defer(const Operator& op, const Streamed& streamed) const {
    return op.is_element_cast() && layout_of(op.operands.front(), streamed) == nullptr && streamed.empty() &&
           frontier_.arena_bytes + 4 * graph_.even_shard_bytes(op.result()) <= terms_.arena_bytes;
  }

  bool would_move_state(const Operator& op, const Streamed& streamed, Destination destination) const {
    if (!op.is<UpdateAttributes>()) return false;
    const Layout* state = layout_of(op.operands.front(), streamed);
    return (state != nullptr && state->in_dram) != (destination != Destination::sram);
  }

  /// Returns whether any plan fits.
  bool add_edges(const Variant& variant, Destination destination) {
    const Memory other = destination == Destination::sram ? Memory::dram : Memory::sram;
    for (const ValueId id : variant.op.results) {
      if (graph_.use(id).memory == other) return false;
    }
    const std::vector<Streamed> choices = streaming_choices(variant.op);
    const size_t first = expansion_.edges.size();
    for (const Streamed& streamed : choices) {
      if (would_move_state(variant.op, streamed, destination)) continue;
      if (destination == Destination::sram && can_defer(variant.op, streamed)) {
        add_edge({&variant}, streamed);
      } else {
        ask(variant, variant, query_for(variant, streamed, destination), streamed);
      }
    }
    if (first == expansion_.edges.size()) return false;
    const Edge best = *std::min_element(
        expansion_.edges.begin() + first, expansion_.edges.end(),
        [&](const Edge& a, const Edge& b) { return terms_.price_of(a, node_) < terms_.price_of(b, node_); });
    if (choices.size() > 1 && best.step.plan != nullptr && best.step.plan->plan.choice) {
      add_twins(best, choices, destination);
    }
    return true;
  }

  /// Plans the same tiling with the constants in the other memory. That leaves the result's layout as it is,
  /// so a path can take either edge without a change to later plans.
  void add_twins(const Edge& edge, const std::vector<Streamed>& choices, Destination destination) {
    const Variant& variant = *edge.step.variant;
    Variant pinned = variant;
    pinned.op.hints.plan = edge.step.plan->plan.choice;
    pinned.signature = graph_.cache().signature_of(graph_.graph(), pinned.op);
    for (const Streamed& streamed : choices) {
      const TileQuery query = query_for(pinned, streamed, destination);
      const auto is_twin = [&](const Edge& other) {
        return other.to == edge.to && other.step.variant == &variant &&
               std::equal(query.layouts.begin(), query.layouts.end(), other.step.plan->operands.begin(),
                          [](const Layout* asked, const Layout* got) {
                            return (asked != nullptr && asked->in_dram) == got->in_dram;
                          });
      };
      if (std::none_of(expansion_.edges.begin(), expansion_.edges.end(), is_twin)) {
        ask(variant, pinned, query, streamed);
      }
    }
  }

  /// Asks for a plan with double buffers and, if they leave little room, for one without.
  void ask(const Variant& variant, const Variant& asked, TileQuery query, const Streamed& streamed) {
    int64_t budget_bytes = terms_.arena_bytes - frontier_.arena_bytes;
    // With few different budgets, most requests have been answered before.
    if (const int64_t grain = terms_.arena_bytes / 16;
        graph_.dwarfs_sram() && budget_bytes > 4 * grain && grain > 0) {
      budget_bytes -= budget_bytes % grain;
    }
    const Prices prices{terms_.cycles_per_byte / real(node_.like_nodes), terms_.cycles_per_byte,
                        terms_.assumes_prefetches ? 1.0 : 0.0};
    const TileAnswer& answer =
        graph_.cache().plan_on_tiles(graph_.graph(), asked.op, query, budget_bytes, prices);
    const TilePlan* plan = answer.plan;
    for (size_t rank = 1; plan != nullptr; ++rank) {
      add_edge({&variant, plan}, streamed);
      if (rank == std::max(terms_.breadth, node_.plans_offered)) break;
      const TilePlan* next =
          graph_.cache().plan_on_tiles(graph_.graph(), asked.op, query, budget_bytes, prices, rank).plan;
      plan = next != plan ? next : nullptr;
    }
    if (query.overlap == Overlap::double_buffers &&
        (answer.plan == nullptr || 2 * answer.plan->budget_bytes > budget_bytes)) {
      query.overlap = Overlap::single_buffers;
      ask(variant, asked, std::move(query), streamed);
    } else if (answer.plan == nullptr) {
      note_need(answer.out_of_memory);
    }
  }

  void add_edge(const Step& step, const Streamed& streamed) {
    const Operator& op = step.op();
    Edge edge{.step = step, .arena_bytes = frontier_.arena_bytes};
    std::vector<LiveValue> values = *frontier_.values;
    if (step.plan == nullptr) {
      values.push_back({op.result(), op.result(), nullptr, graph_.even_shard_bytes(op.result())});
      edge.arena_bytes += values.back().arena_bytes;
    } else {
      edge.arena_bytes += step.plan->budget_bytes;
      edge.constant_bytes = step.plan->plan.constant_bytes + add_constants(step, streamed, values);
      add_results(step, values);
    }
    std::erase_if(values, [&](const LiveValue& value) { return graph_.use(value.id).last_time <= time_; });
    edge.to = lattice_.frontier_of(time_ + 1, std::move(values));
    lattice_.add(time_, from_, expansion_.edges.emplace_back(edge));
  }

  /// Adds the constants that get their place in this step. Returns the bytes of those that no driver counts.
  int64_t add_constants(const Step& step, const Streamed& streamed, std::vector<LiveValue>& values) const {
    const Graph& graph = graph_.graph();
    int64_t bytes = 0;
    for (size_t operand = 0; operand < step.op().operands.size(); ++operand) {
      const ValueId id = step.op().operands[operand];
      const ValueId origin = graph_.use(id).origin;
      const bool is_placed =
          std::any_of(values.begin(), values.end(), [&](const LiveValue& each) { return each.id == origin; });
      const Layout* before = layout_of(id, streamed);
      if (is_placed || !graph.is_constant(origin) || (before != nullptr && id != origin)) continue;
      values.push_back(live_value(graph_, origin, step.plan->operands[operand]));
      if (before == nullptr && !driver_places(graph, step.op(), operand)) {
        bytes += ceil_div(graph.stored_type_of(origin).bytes(), graph_.arch().tiles.count);
      }
    }
    return bytes;
  }

  void add_results(const Step& step, std::vector<LiveValue>& values) const {
    for (size_t index = 0; const ValueId id : step.op().results) {
      values.push_back(live_value(graph_, id, step.plan->results[index++]));
    }
    const std::optional<size_t> reused = step.plan->plan.reused_operand;
    if (!reused) return;
    const LiveValue* viewed = frontier_.find(step.op().operands[*reused]);
    values.back().owner = viewed != nullptr ? viewed->owner : step.op().operands[*reused];
    if (viewed == nullptr || viewed->arena_bytes == 0) values.back().arena_bytes = 0;
    // A buffer that has no other value in it any more is the result's own, wherever it came from.
    const auto lives_on = [&](const LiveValue& other) {
      return other.owner == values.back().owner && graph_.use(other.id).last_time > time_;
    };
    if (std::none_of(values.begin(), values.end() - 1, lives_on)) values.back().owner = values.back().id;
  }

  void note_need(OutOfMemory need) {
    need.needed_bytes += frontier_.arena_bytes;
    if (expansion_.least_need && expansion_.least_need->needed_bytes <= need.needed_bytes) return;
    for (const LiveValue& value : *frontier_.values) {
      if (value.arena_bytes <= need.largest.bytes) continue;
      need.largest = {fmt::format("tensor '{}'", graph_.graph().values[value.id].name), value.arena_bytes};
    }
    expansion_.least_need = std::move(need);
  }

  const TileGraph& graph_;
  const Terms& terms_;
  Lattice& lattice_;
  int64_t time_;
  size_t from_;
  const Frontier& frontier_;
  const TileGraph::Node& node_;
  Expansion expansion_;
};

}  // namespace

LiveValue live_value(const TileGraph& graph, ValueId id, const Layout* layout) {
  const bool is_in_arena = !layout->in_dram && !graph.graph().is_constant(id);
  return {
      id, id, layout,
      is_in_arena ? buffer_bytes(layout->elements_per_tile, *graph.graph().stored_type_of(id).format) : 0};
}

Expansion expand(const TileGraph& graph, const Terms& terms, Lattice& lattice, int64_t time, size_t from) {
  return Expander(graph, terms, lattice, time, from).run();
}

}  // namespace tilesim
