#include "workloads/compiler/residence/beam_search.hpp"

#include <algorithm>
#include <utility>

#include "support/progress.hpp"

namespace tilesim {
namespace {

class BeamSearch {
 public:
  BeamSearch(const TileGraph& graph, const Terms& terms, Lattice& lattice)
      : graph_(graph), terms_(terms), lattice_(lattice) {}

  std::variant<Path, Misfit> run() {
    beams_.push_back(first_beam());
    for (int64_t time = 0; time < graph_.end_time(); ++time) {
      report_progress("planning", time, graph_.end_time());
      const TileGraph::Node& node = graph_.nodes()[time];
      std::optional<OutOfMemory> need;
      std::vector<State> next;
      for (size_t parent = 0; parent < beams_.back().size(); ++parent) {
        const State& state = beams_.back()[parent];
        const auto [edges, least_need] = expand(graph_, terms_, lattice_, time, state.edge.to);
        for (const Edge& edge : edges) {
          next.push_back({edge, parent, state.price + terms_.price_of(edge, node)});
        }
        if (least_need && (!need || least_need->needed_bytes < need->needed_bytes)) need = least_need;
      }
      if (next.empty()) return Misfit{node.id, need.value()};
      beams_.push_back(most_promising(next, time + 1));
    }
    std::vector<Edge> edges(graph_.nodes().size());
    for (size_t time = edges.size(), index = 0; time > 0; index = beams_[time--][index].parent) {
      edges[time - 1] = beams_[time][index].edge;
    }
    return path_along(edges);
  }

 private:
  struct State {
    Edge edge;
    size_t parent = 0;
    double price = 0;
  };

  /// The inputs start in SRAM, or some of them in DRAM: any few, or else those that would hold the most room.
  std::vector<State> first_beam() {
    std::vector<LiveValue> inputs;
    std::vector<size_t> spillable;
    for (ValueId id = 0; id < graph_.graph().values.size(); ++id) {
      const TileGraph::Use& use = graph_.use(id);
      if (graph_.graph().values[id].role != Role::input || use.last_time < 0) continue;
      if (terms_.lets_spill(use)) spillable.push_back(inputs.size());
      inputs.push_back(live_value(
          graph_, id, use.memory == Memory::dram ? graph_.stored_layout(id) : graph_.even_layout(id)));
    }
    const auto room_held = [&](size_t input) {
      return real(inputs[input].arena_bytes) * real(graph_.use(inputs[input].id).last_time + 1);
    };
    std::stable_sort(spillable.begin(), spillable.end(),
                     [&](size_t a, size_t b) { return room_held(a) > room_held(b); });
    const bool tries_all = spillable.size() <= 3;
    std::vector<State> beam(tries_all ? size_t{1} << spillable.size() : 9);
    for (size_t choice = 0; choice < beam.size(); ++choice) {
      std::vector<LiveValue> values = inputs;
      for (size_t rank = 0; rank < spillable.size(); ++rank) {
        LiveValue& input = values[spillable[rank]];
        const bool spills = tries_all ? (choice >> rank & 1) != 0 : 8 * rank < choice * spillable.size();
        if (spills) input = live_value(graph_, input.id, graph_.stored_layout(input.id));
      }
      beam[choice].edge.to = lattice_.frontier_of(0, std::move(values));
    }
    add_narrower_inputs(inputs, beam);
    return beam;
  }

  /// A smaller chip would spread the inputs over fewer tiles, whose shards may suit the first operators
  /// better.
  void add_narrower_inputs(std::vector<LiveValue> inputs, std::vector<State>& beam) {
    int64_t tiles = graph_.arch().tiles.count;
    for (size_t added = 1; added < terms_.breadth && tiles > 1; ++added) {
      const std::vector<LiveValue> before = inputs;
      while (inputs == before && tiles > 1) {
        tiles -= ceil_div(tiles, 16);
        for (LiveValue& input : inputs) {
          if (input.layout->in_dram) continue;
          input = live_value(
              graph_, input.id,
              graph_.cache().own(distribute_row_major(graph_.graph().stored_type_of(input.id).shape, tiles)));
        }
      }
      beam.push_back({{.to = lattice_.frontier_of(0, inputs)}});
    }
  }

  /// Estimates what a frontier has yet to pay: to read the values in DRAM, and to keep the constants that
  /// have only been cast so far.
  double debt_of(const Frontier& frontier, int64_t time) const {
    const double exposed_share = graph_.arch().tiles.dma_engines > 0 ? 0.5 : 1;
    double cycles = 0;
    for (const LiveValue& value : *frontier.values) {
      const TileGraph::Use& use = graph_.use(value.id);
      if (value.layout == nullptr) {
        cycles += terms_.cycles_per_byte * real(graph_.even_shard_bytes(use.origin));
      } else if (value.layout->in_dram) {
        const int64_t reads =
            use.read_times.end() - std::lower_bound(use.read_times.begin(), use.read_times.end(), time);
        cycles += exposed_share * real(graph_.read_cycles(value.id)) * real(reads);
      }
    }
    return cycles;
  }

  /// A frontier covers a dearer one that has the same values in SRAM, unless that one needs much less room.
  static bool covers(const Frontier& cheaper, const Frontier& dearer) {
    return 3 * cheaper.arena_bytes <= 4 * dearer.arena_bytes &&
           std::equal(cheaper.values->begin(), cheaper.values->end(), dearer.values->begin(),
                      dearer.values->end(), [](const LiveValue& a, const LiveValue& b) {
                        return (a.arena_bytes > 0) == (b.arena_bytes > 0);
                      });
  }

  /// Keeps the few cheapest states, and the leanest of the others, from which the rest is surest to fit.
  std::vector<State> most_promising(const std::vector<State>& states, int64_t time) const {
    const size_t breadth = std::max(terms_.breadth, graph_.nodes()[time - 1].plans_followed);
    const size_t width = graph_.dwarfs_sram() ? 2 : 3 + 2 * breadth;
    const auto frontier_of = [&](const State& state) -> const Frontier& {
      return lattice_.at(time)[state.edge.to];
    };
    std::vector<std::pair<double, size_t>> ranking;
    ranking.reserve(states.size());
    for (const State& state : states) {
      ranking.emplace_back(state.price + debt_of(frontier_of(state), time), ranking.size());
    }
    std::sort(ranking.begin(), ranking.end());
    std::vector<State> beam;
    for (const auto& entry : ranking) {
      const Frontier& frontier = frontier_of(states[entry.second]);
      const auto is_same = [&](const State& kept) { return &frontier_of(kept) == &frontier; };
      const auto covers_it = [&](const State& kept) { return covers(frontier_of(kept), frontier); };
      if (std::any_of(beam.begin(), beam.end(), is_same) ||
          std::cmp_greater_equal(std::count_if(beam.begin(), beam.end(), covers_it), 2 * breadth - 1)) {
        continue;
      }
      if (beam.size() > width && frontier.arena_bytes < frontier_of(beam.back()).arena_bytes) beam.pop_back();
      if (beam.size() <= width) beam.push_back(states[entry.second]);
    }
    return beam;
  }

  const TileGraph& graph_;
  Terms terms_;
  Lattice& lattice_;
  std::vector<std::vector<State>> beams_;  ///< Entry t has the states before operator t, best first.
};

}  // namespace

std::variant<Path, Misfit> beam_search(const TileGraph& graph, Terms terms, Lattice& lattice) {
  // Where values take only a small part of the arena, spilling them cannot pay, and is tried only if need be.
  terms.crowded_bytes = terms.arena_bytes / 4;
  std::variant<Path, Misfit> outcome = BeamSearch(graph, terms, lattice).run();
  if (std::holds_alternative<Path>(outcome)) return outcome;
  terms.crowded_bytes = 0;
  return BeamSearch(graph, terms, lattice).run();
}

}  // namespace tilesim
