#include "workloads/compiler/residence/terms_search.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tilesim {
namespace {

/// Each rung has 13% higher odds of arena to rest than the one below, and each level 41% more price.
constexpr double rung_step = 0.125;
constexpr double lowest_price = 0x1p-12;

double level_of(double price) { return 2 * std::log2(price / lowest_price); }

}  // namespace

TermsSearch::TermsSearch(int64_t usable_bytes, const Path& free, int64_t overflow_bytes,
                         double streaming_price)
    : usable_bytes_(usable_bytes),
      free_byte_cycles_(real(free.arena_bytes) * real(free.cycles)),
      streaming_price_(streaming_price),
      streaming_level_(
          std::clamp(static_cast<int>(std::lround(level_of(streaming_price))), 1, highest_level)),
      highest_rung_(std::min(rung_below(free.arena_bytes) + 3, rung_below(usable_bytes - 16))) {
  // The arena gets what code and constants leave, but no less than a fair share.
  const int64_t fair_bytes = std::min(free.arena_bytes, usable_bytes / 2) * 3 / 4;
  const int64_t arena_bytes = std::max(free.arena_bytes - std::max<int64_t>(overflow_bytes, 0), fair_bytes);
  // The first price is a guess. It grows with what still overflows, up to about where streaming sets in.
  const double share =
      std::max(real(overflow_bytes - free.arena_bytes + arena_bytes) / real(free.lasting_bytes + 1), 0.02);
  const double price = real(free.cycles + 1) / real(free.lasting_bytes + 1) * 20 * share * share;
  first_ = {rung_below(arena_bytes), std::clamp(static_cast<int>(level_of(price)), 1, streaming_level_)};
  // Streaming makes room for as large an arena as is worth its price.
  if (first_.level == streaming_level_) {
    first_.rung = std::min(rung_below(usable_bytes * 7 / 10), highest_rung_);
  }
  first_.rung = std::min(first_.rung, rung_worth(first_.level));
}

/// A smaller arena adds steps, whose cycles grow about as its inverse. This guesses where they balance its
/// price.
int TermsSearch::rung_worth(int level) const {
  return rung_below(std::llround(std::sqrt(std::min(free_byte_cycles_ / price_at(level), 0x1p100)))) + 1;
}

double TermsSearch::price_at(int level) const {
  if (level == streaming_level_) return streaming_price_;
  return level == 0 ? 0 : lowest_price * std::exp2(level / 2.0);
}

int TermsSearch::rung_below(int64_t arena_bytes) const {
  const double odds =
      real(std::max<int64_t>(arena_bytes, 8)) / real(std::max<int64_t>(usable_bytes_ - arena_bytes, 8));
  return static_cast<int>(std::floor(std::log(odds) / rung_step));
}

Terms TermsSearch::terms_of(const Probe& probe) const {
  return {std::llround(real(usable_bytes_) / (1 + std::exp(-rung_step * probe.rung))) / 8 * 8,
          price_at(probe.level)};
}

/// Strides double until the level is bracketed, and then the bracket is halved. Most weights leave SRAM at
/// once at the streaming level, so no stride passes it, and the next ones from there are short.
int TermsSearch::next_level(const Track& track) const {
  const int low = track.too_low_level;
  const int high = track.enough_level;
  const int stride = 1 << std::min(track.searches, 5);
  if (high > highest_level) {
    if (low < streaming_level_) return std::min(low + 2 * stride - 1, streaming_level_);
    return std::min(2 * low + 1 - streaming_level_, highest_level);
  }
  if (high == streaming_level_) return high - 1;
  if (low >= 0) {
    return low < streaming_level_ && streaming_level_ < high ? streaming_level_ : (low + high) / 2;
  }
  return std::max(high - stride, high > streaming_level_ ? streaming_level_ : 0);
}

void TermsSearch::record(const Probe& probe, const Path* path, int64_t room_bytes) {
  Track& track = tracks_[probe.rung];
  ++track.searches;
  if (path == nullptr) {
    track.bound = hopeless_bound;
    return;
  }
  const double price = price_at(probe.level);
  const bool fits = path->bytes() <= room_bytes;
  track.used_bytes = std::max<int64_t>({track.used_bytes, path->arena_bytes, 1});
  (fits ? track.enough_level : track.too_low_level) = probe.level;
  // This is the Lagrangian dual: no path with this arena that fits is faster, as far as the beam found the
  // best.
  const double bound = path->price - price * real(room_bytes - path->arena_bytes);
  if (track.searches == 1 || bound > track.bound) {
    std::tie(track.bound, track.best_level) = std::pair(bound, probe.level);
  }
  // A price is as good as none if all lasting bytes cost next to nothing, and as any higher if one word costs
  // all.
  if (fits && price * real(path->lasting_bytes) < 0.002 * real(path->cycles)) {
    track.too_low_level = probe.level - 1;
  }
  if (!fits && price * 8 > real(path->cycles)) track.bound = hopeless_bound;
}

std::vector<TermsSearch::Probe> TermsSearch::leaders() const {
  std::vector<Probe> probes;
  for (const auto& [rung, track] : tracks_) {
    if (track.bound < hopeless_bound) probes.push_back({rung, track.best_level});
  }
  std::stable_sort(probes.begin(), probes.end(), [&](const Probe& a, const Probe& b) {
    return tracks_.at(a.rung).bound < tracks_.at(b.rung).bound;
  });
  return probes;
}

std::vector<Terms> TermsSearch::leading_terms(double cycles) const {
  std::vector<Terms> terms;
  for (const Probe& probe : leaders()) {
    if (tracks_.at(probe.rung).bound < cycles) terms.push_back(terms_of(probe));
  }
  return terms;
}

/// A rung is not worth a search if an operator did not fit a higher one, or if that one's paths fit it too.
bool TermsSearch::is_new(int rung) const {
  const auto above = tracks_.lower_bound(rung);
  if (above != tracks_.end() &&
      (above->first == rung || above->second.used_bytes <= terms_of({rung}).arena_bytes)) {
    return false;
  }
  return rung <= highest_rung_ && terms_of({rung}).arena_bytes > 0;
}

std::optional<TermsSearch::Probe> TermsSearch::beside(const Probe& leader, double cycles_to_beat,
                                                      bool goes_far) const {
  // Going down starts from the part of the arena that was used.
  const int lower = std::min(leader.rung, rung_below(tracks_.at(leader.rung).used_bytes) + 2);
  for (const int stride : {2, 1}) {
    for (const int rung : {lower - stride, std::min(leader.rung + stride, highest_rung_)}) {
      if (is_new(rung)) return Probe{rung, leader.level};
    }
  }
  for (const int direction : {1, -1}) {
    constexpr int furthest = 24;
    for (int distance = 1; goes_far && distance <= furthest; ++distance) {
      const int rung = leader.rung + direction * distance;
      if (is_new(rung)) return Probe{rung, leader.level};
      if (direction < 0 && tracks_.contains(rung) && tracks_.at(rung).bound > 1.1 * cycles_to_beat) break;
    }
  }
  return std::nullopt;
}

/// Each arena so far was too small for an operator, or left too little for the code. This looks in between.
std::optional<TermsSearch::Probe> TermsSearch::towards_fitting() const {
  const auto too_large = std::find_if(tracks_.begin(), tracks_.end(),
                                      [](const auto& entry) { return entry.second.used_bytes > 0; });
  if (too_large == tracks_.end()) {
    const int rung = std::min(tracks_.rbegin()->first + 6, highest_rung_);
    return is_new(rung) ? std::optional(Probe{rung, first_.level}) : std::nullopt;
  }
  const int rung = too_large == tracks_.begin()
                       ? too_large->first - 6
                       : std::midpoint(std::prev(too_large)->first, too_large->first);
  return is_new(rung) ? std::optional(Probe{rung, std::max(too_large->second.best_level - 12, 1)})
                      : std::nullopt;
}

/// While the first price rises, the arena shrinks with it. The search then starts again, because the bound
/// from a price that is far too low says little.
std::optional<TermsSearch::Probe> TermsSearch::with_smaller_arena() {
  const auto& [rung, track] = *tracks_.begin();
  if (tracks_.size() > 1 || track.enough_level <= highest_level) return std::nullopt;
  const int level = next_level(track);
  // Well past the streaming level the weights have left, so an arena that takes most of SRAM has to give way.
  const bool is_too_large =
      track.too_low_level >= streaming_level_ + 3 && 2 * track.used_bytes > usable_bytes_;
  if (!is_too_large && level > streaming_level_) return std::nullopt;
  const Probe next = is_too_large ? Probe{rung - 4, track.too_low_level} : Probe{rung_worth(level), level};
  if (next.rung >= rung || !is_new(next.rung)) return std::nullopt;
  tracks_.clear();
  return first_ = next;
}

std::optional<TermsSearch::Probe> TermsSearch::next(double cycles_to_beat) {
  if (tracks_.empty()) return first_;
  const std::vector<Probe> probes = leaders();
  if (probes.empty()) return towards_fitting();
  if (const std::optional<Probe> restart = with_smaller_arena()) return restart;
  if (tracks_.at(probes.front().rung).open_levels() <= 1) {
    if (const std::optional<Probe> neighbour = beside(probes.front(), cycles_to_beat, false)) {
      return neighbour;
    }
  }
  for (const Probe& probe : probes) {
    const Track& track = tracks_.at(probe.rung);
    if (track.open_levels() > 0 && track.bound < cycles_to_beat) return Probe{probe.rung, next_level(track)};
  }
  return beside(probes.front(), cycles_to_beat, true);
}

}  // namespace tilesim
