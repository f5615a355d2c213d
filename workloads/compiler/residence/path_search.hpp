#pragma once

#include <limits>

#include "workloads/compiler/residence/lattice.hpp"

namespace tilesim {

/// Finds the fastest paths through the lattice for each amount of lasting bytes, and so solves the knapsack
/// problem of what stays in SRAM. It asks no driver. Paths may mix the edges of different beam searches.
class PathSearch {
 public:
  struct Limits {
    int64_t arena_bytes = 0;
    int64_t lasting_bytes = 0;
    /// If there are too many paths, those that are dear at this price are dropped.
    double cycles_per_byte = 0;
    bool assumes_prefetches = false;
  };

  struct Summary {
    int64_t cycles = 0;
    int64_t arena_bytes = 0;
    int64_t lasting_bytes = 0;

    int64_t bytes() const { return arena_bytes + lasting_bytes; }
  };

  PathSearch(const Lattice& lattice, const Limits& limits);

  /// Each path is larger and faster than the one before.
  std::vector<Summary> summaries() const;
  /// Returns the cycles that each further byte saves, among the paths of about this size.
  double worth_of_a_byte(int64_t bytes) const;
  /// The index is that of a summary.
  Path path(size_t index) const;

 private:
  /// A label stands for a path from the start to a frontier.
  struct Label : Summary {
    const Edge* edge = nullptr;
    size_t parent = 0;
  };

  /// Holds the least that is yet to be paid from a frontier on.
  struct Rest {
    double price = std::numeric_limits<double>::infinity();
    double lasting_bytes = std::numeric_limits<double>::infinity();
  };

  struct Contender;

  void find_shared_plans();
  void find_rests();
  Contender after(const Contender& from, size_t parent, const Edge& edge, int64_t time) const;
  std::vector<Contender> extended(int64_t time, const std::vector<Contender>& before) const;
  std::vector<Contender> thinned(std::vector<Contender> contenders, int64_t time) const;

  const Lattice& lattice_;
  Limits limits_;
  std::unordered_map<const TilePlan*, std::vector<int64_t>> times_by_plan_;
  std::vector<std::vector<Rest>> rests_;
  std::vector<std::vector<Label>> labels_;
};

}  // namespace tilesim
