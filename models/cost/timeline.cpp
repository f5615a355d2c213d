#include "models/cost/timeline.hpp"

#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

constexpr int64_t most_tiles = 32;
constexpr size_t most_spans = 100'000;

}  // namespace

Timeline::Timeline(int64_t tile_count)
    : tile_step_(std::max<int64_t>(ceil_div(tile_count, most_tiles), 1)), busy_cycles_(tile_count) {}

void Timeline::add(const Span& span) {
  if (span.track >= 0) busy_cycles_[span.track] += span.cycles;
  while (spans_.size() == most_spans && tile_step_ < std::ssize(busy_cycles_)) {
    tile_step_ *= 2;
    std::erase_if(spans_, [&](const Span& earlier) { return !keeps(earlier); });
  }
  if (!keeps(span) || span.cycles == 0) return;
  is_cut_ = spans_.size() == most_spans;
  if (!is_cut_) spans_.push_back(span);
}

void Timeline::add(const std::vector<LinkUse>& links) {
  for (const auto& [link, cycles] : links) {
    if (link >= std::ssize(link_cycles_)) link_cycles_.resize(link + 1);
    link_cycles_[link] += cycles;
  }
}

}  // namespace tilesim
