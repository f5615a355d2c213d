// Chooses the terms of each next beam search, so that the lattice gets the edges that the best program needs.
#pragma once

#include <limits>
#include <map>

#include "workloads/compiler/residence/expansion.hpp"

namespace tilesim {

/// The sizes of the arena are rungs of a ladder, and the prices come in levels. So like chips try the same
/// terms. On each rung, the search closes in on the level at which code and constants just fit beside the
/// arena. Each beam search also bounds the cycles that its rung can reach, and the rung with the best bound
/// goes first.
class TermsSearch {
 public:
  struct Probe {
    int rung = 0;
    int level = 0;
  };

  /// `free` is the best path with all of `usable_bytes` for its arena and no price. It overflows by
  /// `overflow_bytes`. At `streaming_price`, a byte of each tile is worth the time that it takes to stream.
  TermsSearch(int64_t usable_bytes, const Path& free, int64_t overflow_bytes, double streaming_price);

  Terms terms_of(const Probe& probe) const;
  /// Returns nothing once no rung is left that could beat these cycles.
  std::optional<Probe> next(double cycles_to_beat);
  /// `path` is null if an operator did not fit the arena. Paths have `room_bytes` for all that they count.
  void record(const Probe& probe, const Path* path, int64_t room_bytes);

  /// Returns the terms of the rungs that may come near these cycles, best first.
  std::vector<Terms> leading_terms(double cycles) const;

 private:
  static constexpr double hopeless_bound = std::numeric_limits<double>::infinity();
  static constexpr int highest_level = 110;

  struct Track {
    int too_low_level = -1;
    int enough_level = highest_level + 1;
    int searches = 0;
    int64_t used_bytes = 0;  ///< This is zero if an operator did not fit.
    double bound = 0;
    int best_level = 0;  ///< This level gave the bound.

    int open_levels() const { return enough_level - too_low_level - 1; }
  };

  std::vector<Probe> leaders() const;
  std::optional<Probe> with_smaller_arena();
  double price_at(int level) const;
  int next_level(const Track& track) const;
  int rung_worth(int level) const;
  int rung_below(int64_t arena_bytes) const;
  bool is_new(int rung) const;
  std::optional<Probe> beside(const Probe& leader, double cycles_to_beat, bool goes_far) const;
  std::optional<Probe> towards_fitting() const;

  int64_t usable_bytes_;
  double free_byte_cycles_;  ///< This is the product of the free path's arena and cycles.
  double streaming_price_;
  int streaming_level_;
  int highest_rung_;
  Probe first_;
  std::map<int, Track> tracks_;
};

}  // namespace tilesim
