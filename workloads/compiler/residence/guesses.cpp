#include "workloads/compiler/residence/guesses.hpp"

#include <algorithm>
#include <cmath>

namespace tilesim {
namespace {

constexpr int64_t bytes_that_hide_latency = 1 << 24;

}  // namespace

Guesses::Guesses(const TileGraph& graph, const Path& free, int64_t usable_bytes)
    : free_(free),
      usable_bytes_(usable_bytes),
      streaming_price_(real(graph.arch().tiles.count * graph.read_cycles_of(bytes_that_hide_latency)) /
                       bytes_that_hide_latency) {}

double Guesses::highest_price() const {
  return 8 * std::max(streaming_price_, real(free_.cycles) / real(usable_bytes_));
}

/// The cycles of the steps grow about as the arena's inverse. Many steps add code too, so the guess stays
/// above a third of the free path's arena.
int64_t Guesses::arena_worth(double price) const {
  const double bytes = 1.1 * std::sqrt(real(free_.arena_bytes) * real(free_.cycles) / price);
  return std::llround(std::clamp(bytes, real(free_.arena_bytes) / 3, real(usable_bytes_)));
}

Terms Guesses::first_terms(int64_t overflow_bytes) const {
  // The arena gets what code and constants leave, but no less than a fair share.
  const int64_t fair_bytes = std::min(free_.arena_bytes, usable_bytes_ / 2) * 3 / 4;
  int64_t arena_bytes = std::max(free_.arena_bytes - overflow_bytes, fair_bytes);
  // The price grows with what still overflows, up to where streaming sets in.
  const double lasting_bytes = real(free_.lasting_bytes + 1);
  const double share = std::max(real(overflow_bytes - free_.arena_bytes + arena_bytes) / lasting_bytes, 0.02);
  const double price =
      std::min(real(free_.cycles + 1) / lasting_bytes * 17 * share * share, streaming_price_);
  // Streaming makes room for as large an arena as is worth its price.
  if (price == streaming_price_) arena_bytes = std::min(usable_bytes_ * 7 / 10, free_.arena_bytes * 5 / 4);
  return {std::min(arena_bytes, arena_worth(price)), price};
}

}  // namespace tilesim
