#include "workloads/compiler/residence/residence.hpp"

#include <algorithm>
#include <cmath>

#include "isa/loops.hpp"
#include "workloads/compiler/residence/explorer.hpp"
#include "workloads/compiler/residence/terms_search.hpp"

namespace tilesim {
namespace {

// The search is limited by the cache's measure of effort. The smaller a graph, the more one plan matters to
// it, and the more searches this allows.
constexpr int64_t effort_with_ample_sram = 100'000;
constexpr int64_t least_effort_near_the_limit = 500'000;
constexpr int fewest_searches = 6;
constexpr int most_searches = 80;

/// Decides which terms are worth a search. It starts from the free path, which has all of SRAM for its arena,
/// and pays nothing for code and constants.
class ResidenceSearch {
 public:
  ResidenceSearch(Explorer& explorer, const Path& free)
      : explorer_(explorer),
        finalists_(explorer.finalists()),
        free_(free),
        usable_bytes_(explorer.usable_bytes()),
        effort_of_one_(explorer.effort_of_first_search()) {}

  void run() {
    const int64_t spare_bytes = finalists_.add(free_);
    if (explorer_.has_dma()) try_prefetching();
    if (spare_bytes >= 0 && !is_cramped(free_)) {
      return explorer_.broaden({usable_bytes_}, effort_with_ample_sram - effort_of_one_);
    }
    TermsSearch search(usable_bytes_, free_, -spare_bytes, streaming_price());
    share_out_sram(search);
    const std::vector<Terms> leaders = search.leading_terms(std::numeric_limits<double>::infinity());
    if (!leaders.empty() && finalists_.fastest()) follow_the_best(leaders.front().cycles_per_byte);
    if (!leaders.empty()) try_unlikely_terms(leaders);
    shrink_until_it_fits();
  }

 private:
  /// The further the best path is behind the free one, the more there is to gain.
  int64_t effort_worth() const {
    const double loss = finalists_.path_cycles() / (real(free_.cycles) + 1) - 1;
    const int64_t least = std::max(least_effort_near_the_limit, 7 * effort_of_one_);
    return std::llround(real(least) * std::clamp(20 * loss, 1.0, 6.0));
  }

  /// Returns the cycles that it takes to stream one byte to each tile.
  double streaming_price() const {
    constexpr int64_t many_bytes = 1 << 24;
    return real(explorer_.graph().arch().tiles.count * explorer_.graph().read_cycles_of(many_bytes)) /
           many_bytes;
  }

  /// Returns whether the size of SRAM has shaped the path, so that other terms may give a better one.
  bool is_cramped(const Path& path) const {
    return 2 * path.arena_bytes > usable_bytes_ &&
           std::any_of(path.steps.begin(), path.steps.end(), [](const Step& step) {
             return step.plan != nullptr &&
                    (step.plan->result->in_dram || has_loops(step.plan->plan.kernel->code));
           });
  }

  /// Returns terms near these that no search has had yet, and whose search the effort that is left allows.
  std::optional<Terms> new_terms_near(const Terms& terms) const {
    constexpr std::array<std::pair<double, size_t>, 9> factors_and_breadths{
        {{1, 1}, {1, 2}, {0.82, 1}, {1.22, 1}, {1.1, 1}, {0.91, 1}, {1.15, 2}, {0.87, 2}, {1, 4}}};
    for (const auto& [factor, breadth] : factors_and_breadths) {
      const Terms near{std::llround(factor * real(terms.arena_bytes)), terms.cycles_per_byte, breadth};
      const bool is_affordable =
          explorer_.effort() + static_cast<int64_t>(breadth * breadth) * effort_of_one_ <= effort_worth();
      if (near.arena_bytes < usable_bytes_ && is_affordable && explorer_.is_new(near)) return near;
    }
    return std::nullopt;
  }

  /// Searches around the best program so far, with its arena and at the price that a byte is worth to it.
  void follow_the_best(double price) {
    const double negligible_price = 0.002 * real(free_.cycles) / real(usable_bytes_);
    for (int searches = 0; searches < most_searches / 4; ++searches) {
      // A byte will be worth less once there are more plans to choose from.
      const double worth = 0.75 * explorer_.combine({finalists_.fastest_arena_bytes(), price});
      price = std::max({worth, price / 4, negligible_price});
      const std::optional<Terms> terms = new_terms_near({finalists_.fastest_arena_bytes(), price});
      if (!terms) return;
      const std::optional<Path> path = explorer_.search_beam(*terms);
      if (!path) continue;
      explorer_.combine(*terms);
      // A path with room to spare has paid too much for it.
      const Terms cheaper{terms->arena_bytes, price / 4};
      if (path->bytes() < finalists_.room_bytes() && cheaper.cycles_per_byte > negligible_price &&
          explorer_.is_new(cheaper) && explorer_.search_beam(cheaper)) {
        explorer_.combine(cheaper);
      }
    }
  }

  /// A prefetch puts weights right where they are used. That can beat an exchange of resident ones, at any
  /// size of SRAM.
  void try_prefetching() {
    for (const double share : {0.125, 2.0}) {
      const Terms terms{.arena_bytes = free_.arena_bytes,
                        .cycles_per_byte = share * streaming_price(),
                        .assumes_prefetches = true};
      if (!explorer_.search_beam(terms)) return;
      explorer_.combine(terms);
      explorer_.broaden(terms, least_effort_near_the_limit / 4);
    }
  }

  void combine_leaders(const TermsSearch& search, size_t count) {
    std::vector<Terms> leaders = search.leading_terms(1.05 * finalists_.path_cycles());
    leaders.resize(std::min(leaders.size(), count));
    for (const Terms& terms : leaders) explorer_.combine(terms);
  }

  void share_out_sram(TermsSearch& search) {
    int64_t effort_when_combined = explorer_.effort();
    for (int searches = 1; searches <= most_searches; ++searches) {
      const std::optional<TermsSearch::Probe> probe = search.next(finalists_.path_cycles());
      if (!probe) break;
      const std::optional<Path> path = explorer_.search_beam(search.terms_of(*probe));
      // Until a program fits, the room is a guess from the free path, which any path that might fit corrects.
      const int64_t room_bytes = std::max(finalists_.room_bytes(), finalists_.fastest() ? 0 : usable_bytes_);
      if (path && path->bytes() <= room_bytes && real(path->cycles) < 1.1 * finalists_.path_cycles()) {
        finalists_.add(*path);
      }
      search.record(*probe, path ? &*path : nullptr, finalists_.room_bytes());
      // Where code and constants were all that overflowed, no program is much faster than the free one.
      if (!is_cramped(free_) && finalists_.path_cycles() <= 1.01 * real(free_.cycles)) break;
      if (explorer_.effort() > effort_when_combined + least_effort_near_the_limit / 2) {
        combine_leaders(search, 1);
        effort_when_combined = explorer_.effort();
      }
      // Once a program fits, the effort is better spent around it.
      if (finalists_.fastest() ? explorer_.effort() > least_effort_near_the_limit / 2
                               : searches >= fewest_searches && explorer_.effort() > effort_worth()) {
        break;
      }
    }
    combine_leaders(search, 4);
  }

  /// Only a small graph has effort left for this.
  void try_unlikely_terms(const std::vector<Terms>& leaders) {
    const int64_t most_effort = std::min(effort_worth(), 100 * effort_of_one_ + least_effort_near_the_limit);
    const auto effort_for_one_more = [&] {
      return std::min(most_effort - explorer_.effort(), 12 * effort_of_one_);
    };
    for (const double price : {leaders.front().cycles_per_byte, 2 * streaming_price()}) {
      if (explorer_.effort() + 20 * effort_of_one_ > most_effort) return;
      const Terms terms = largest_arena_at(price);
      explorer_.broaden(terms, effort_for_one_more());
    }
    for (size_t rank = 0; rank < std::min<size_t>(leaders.size(), 3); ++rank) {
      explorer_.broaden(leaders[rank], effort_for_one_more());
    }
  }

  /// A plan that just fits can be far faster than the next smaller one, and the rungs may miss it. So this
  /// comes down from the whole of SRAM, each time by what has overflowed.
  Terms largest_arena_at(double price) {
    constexpr int most_rounds = 5;
    Terms terms{usable_bytes_, price};
    for (int round = 0; round < most_rounds; ++round) {
      const std::optional<Path> path = explorer_.search_beam(terms);
      const int64_t spare_bytes = path ? finalists_.add(*path) : 0;
      if (spare_bytes >= 0 || path->arena_bytes + spare_bytes <= 0) break;
      terms.arena_bytes = path->arena_bytes + spare_bytes;
    }
    return terms;
  }

  /// These last attempts are the same for every size of SRAM, so a workload that they fit goes on fitting.
  void shrink_until_it_fits() {
    constexpr double prohibitive_price = 0x1p40;
    for (int half_bits = 2 * ceil_log2(real(usable_bytes_)); half_bits > 6 && !finalists_.fastest();
         --half_bits) {
      const int64_t arena_bytes = std::llround(std::exp2(half_bits / 2.0)) / 8 * 8;
      if (arena_bytes >= usable_bytes_) continue;
      const std::optional<Path> path = explorer_.search_beam({arena_bytes, prohibitive_price});
      if (!path) return;
      finalists_.add(*path);
    }
  }

  Explorer& explorer_;
  Finalists& finalists_;
  const Path& free_;
  int64_t usable_bytes_;
  int64_t effort_of_one_;
};

}  // namespace

std::variant<TileProgram, Refusal> plan_tiles(const Graph& graph, const std::vector<bool>& on_tiles,
                                              PlanCache& cache) {
  Explorer explorer(std::make_shared<const TileGraph>(graph, on_tiles, cache));
  if (const std::optional<Path> free = explorer.search_beam({explorer.usable_bytes()})) {
    ResidenceSearch(explorer, *free).run();
  }
  return std::move(explorer).outcome();
}

}  // namespace tilesim
