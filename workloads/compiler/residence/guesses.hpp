#pragma once

#include "workloads/compiler/residence/expansion.hpp"

namespace tilesim {

/// Guesses at good terms from the free path, which has all of SRAM for its arena and pays nothing for code
/// and constants. A guess only says where a search starts.
class Guesses {
 public:
  Guesses(const TileGraph& graph, const Path& free, int64_t usable_bytes);

  /// Returns the cycles that it takes to stream one byte to each tile.
  double streaming_price() const { return streaming_price_; }
  /// At this price, all of SRAM costs next to no time.
  double negligible_price() const { return 0.002 * real(free_.cycles + 1) / real(usable_bytes_); }
  /// A price above this makes little more room.
  double highest_price() const;

  /// Returns the arena whose price balances the steps that it spares.
  int64_t arena_worth(double price) const;
  /// The free path's program is `overflow_bytes` too large.
  Terms first_terms(int64_t overflow_bytes) const;

 private:
  const Path& free_;
  int64_t usable_bytes_;
  double streaming_price_;
};

}  // namespace tilesim
