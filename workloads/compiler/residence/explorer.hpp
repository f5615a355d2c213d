#pragma once

#include "workloads/compiler/residence/beam_search.hpp"
#include "workloads/compiler/residence/finalists.hpp"
#include "workloads/compiler/residence/residence.hpp"

namespace tilesim {

/// Runs the searches that it is asked to over one lattice, and keeps what they find and the effort they took.
class Explorer {
 public:
  explicit Explorer(std::shared_ptr<const TileGraph> graph);

  const TileGraph& graph() const { return *graph_; }
  bool prefetches() const { return graph_->arch().tiles.prefetches(); }
  /// Returns the SRAM of a tile without the runtime's, and without an earlier program's constants.
  int64_t usable_bytes() const {
    const TileConfig& tiles = graph_->arch().tiles;
    return tiles.sram_bytes() - tiles.runtime_bytes - graph_->sharing().placed_bytes;
  }
  /// The unit is that of PlanCache::effort().
  int64_t effort() const { return graph_->cache().effort() - first_effort_ + own_effort_; }
  int64_t effort_of_first_search() const { return effort_of_first_search_; }
  Finalists& finalists() { return finalists_; }
  /// Returns whether no beam search has had terms much like these.
  bool is_new(const Terms& terms) const;

  /// Returns nothing if an operator does not fit the arena.
  std::optional<Path> search_beam(const Terms& terms);
  /// Gives the finalists the best paths of the whole lattice that fit this arena. Returns what a byte is
  /// worth to them, in cycles.
  double combine(const Terms& terms);
  /// Repeats a beam search with ever more plans for each operator, so that it looks further ahead.
  void broaden(Terms terms, int64_t allowed_effort);

  /// Returns the fastest program that fits, or says why there is none.
  std::variant<TileProgram, Refusal> outcome() &&;

 private:
  std::shared_ptr<const TileGraph> graph_;
  int64_t first_effort_;
  int64_t own_effort_ = 0;
  int64_t effort_of_first_search_ = 0;
  std::vector<Terms> searched_;
  Lattice lattice_;
  Finalists finalists_;
  std::optional<Misfit> misfit_;
};

}  // namespace tilesim
