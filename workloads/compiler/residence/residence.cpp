#include "workloads/compiler/residence/residence.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "isa/loops.hpp"
#include "workloads/compiler/residence/beam_search.hpp"
#include "workloads/compiler/residence/finalists.hpp"
#include "workloads/compiler/residence/terms_search.hpp"

namespace tilesim {
namespace {

// The search is limited by the cache's measure of effort. The smaller a graph, the more one plan matters to
// it, and the more searches this allows.
constexpr int64_t effort_with_ample_sram = 100'000;
constexpr int64_t least_effort_near_the_limit = 500'000;
constexpr int64_t most_effort_near_the_limit = 3'000'000;
constexpr int fewest_searches = 6;
constexpr int most_searches = 80;

class ResidenceSearch {
 public:
  explicit ResidenceSearch(std::shared_ptr<const TileGraph> graph)
      : graph_(std::move(graph)),
        usable_bytes_(graph_->arch().tiles.sram_bytes() - graph_->arch().tiles.runtime_bytes),
        first_effort_(graph_->cache().effort()),
        lattice_(graph_->end_time()),
        finalists_(graph_) {}

  std::variant<TileProgram, Refusal> run() {
    const std::optional<Path> free = search_beam({usable_bytes_});
    if (!free) return refusal();
    free_cycles_ = real(free->cycles);
    effort_of_one_ = effort();
    const int64_t spare_bytes = finalists_.add(*free);
    if (spare_bytes >= 0 && !is_cramped(*free)) {
      broaden({usable_bytes_}, effort_with_ample_sram - effort());
    } else {
      TermsSearch search(usable_bytes_, *free, -spare_bytes, streaming_price());
      share_out_sram(search, !is_cramped(*free));
      look_further(search);
    }
    if (!finalists_.fastest()) shrink_until_it_fits();
    if (!finalists_.fastest()) return refusal();
    return std::move(*finalists_.fastest());
  }

 private:
  int64_t effort() const { return graph_->cache().effort() - first_effort_ + own_effort_; }

  /// The further the best path is behind the free one, the more there is to gain.
  int64_t effort_worth() const {
    const double loss = finalists_.path_cycles() / (free_cycles_ + 1) - 1;
    return std::llround(std::clamp(20 * loss * least_effort_near_the_limit, real(least_effort_near_the_limit),
                                   real(most_effort_near_the_limit)));
  }

  /// Returns the cycles that it takes to stream one byte to each tile.
  double streaming_price() const {
    constexpr int64_t many_bytes = 1 << 24;
    return real(graph_->arch().tiles.count * graph_->read_cycles_of(many_bytes)) / many_bytes;
  }

  /// Returns whether the size of SRAM has shaped the path, so that other terms may give a better one.
  bool is_cramped(const Path& path) const {
    return 2 * path.arena_bytes > usable_bytes_ &&
           std::any_of(path.steps.begin(), path.steps.end(), [](const Step& step) {
             return step.plan != nullptr &&
                    (step.plan->result->in_dram || has_loops(step.plan->plan.kernel->code));
           });
  }

  std::optional<Path> search_beam(const Terms& terms) {
    own_effort_ += 10 * graph_->end_time() * static_cast<int64_t>(terms.breadth);
    std::variant<Path, Misfit> outcome = beam_search(*graph_, terms, lattice_);
    if (auto* path = std::get_if<Path>(&outcome)) return std::move(*path);
    misfit_ = std::get<Misfit>(outcome);
    return std::nullopt;
  }

  void combine(const Terms& terms) {
    const int64_t lasting_bytes = finalists_.room_bytes() + usable_bytes_ / 16 - terms.arena_bytes / 2;
    finalists_.add_best_of(PathSearch(
        lattice_, {terms.arena_bytes, terms.cycles_per_byte > 0 ? lasting_bytes : usable_bytes_ * 2,
                   terms.cycles_per_byte}));
  }

  void combine_leaders(const TermsSearch& search, size_t count) {
    std::vector<Terms> leaders = search.leading_terms(1.05 * finalists_.path_cycles());
    leaders.resize(std::min(leaders.size(), count));
    for (const Terms& terms : leaders) combine(terms);
  }

  /// `only_lasting_bytes_overflow` says that SRAM has not shaped the free path, which is then the best there
  /// is.
  void share_out_sram(TermsSearch& search, bool only_lasting_bytes_overflow) {
    int64_t effort_when_combined = effort();
    for (int searches = 1; searches <= most_searches; ++searches) {
      const std::optional<TermsSearch::Probe> probe = search.next(finalists_.path_cycles());
      if (!probe) break;
      const std::optional<Path> path = search_beam(search.terms_of(*probe));
      search.record(*probe, path ? &*path : nullptr, finalists_.room_bytes());
      if (path && path->bytes() <= finalists_.room_bytes() &&
          real(path->cycles) < 1.1 * finalists_.path_cycles()) {
        finalists_.add(*path);
      }
      if (only_lasting_bytes_overflow && finalists_.path_cycles() <= 1.01 * free_cycles_) break;
      if (effort() > effort_when_combined + least_effort_near_the_limit / 2) {
        combine_leaders(search, 1);
        effort_when_combined = effort();
      }
      // Once a program fits, most of the effort is kept for looking further.
      const int64_t share =
          std::max(effort_worth() / (finalists_.fastest() ? 3 : 1), least_effort_near_the_limit / 2);
      if (searches >= fewest_searches && effort() > share) break;
    }
    combine_leaders(search, 4);
  }

  /// Broadens the search under the best terms and, if the graph is small, under a few less likely ones.
  void look_further(const TermsSearch& search) {
    const std::vector<Terms> leaders = search.leading_terms(std::numeric_limits<double>::infinity());
    if (leaders.empty()) return;
    broaden(leaders.front(), effort_worth() - std::min(effort(), least_effort_near_the_limit));
    const int64_t most_effort = std::min(effort_worth(), 100 * effort_of_one_ + least_effort_near_the_limit);
    const auto effort_for_one_more = [&] { return std::min(most_effort - effort(), 12 * effort_of_one_); };
    for (const double price : {leaders.front().cycles_per_byte, 2 * streaming_price()}) {
      if (effort() + 20 * effort_of_one_ > most_effort) return;
      const Terms terms = largest_arena_at(price);
      broaden(terms, effort_for_one_more());
    }
    for (size_t rank = 1; rank < std::min<size_t>(leaders.size(), 4); ++rank)
      broaden(leaders[rank], effort_for_one_more());
  }

  /// Repeats a beam search with ever more plans for each operator, so that it looks further ahead.
  void broaden(Terms terms, int64_t allowed_effort) {
    constexpr size_t broadest = 8;
    int64_t last_effort = effort_of_one_;
    for (terms.breadth = 2; terms.breadth <= broadest && 3 * last_effort <= allowed_effort;
         terms.breadth *= 2) {
      const int64_t before = effort();
      if (const std::optional<Path> path = search_beam(terms)) finalists_.add(*path);
      combine(terms);
      last_effort = effort() - before;
      allowed_effort -= last_effort;
    }
  }

  /// A plan that just fits can be far faster than the next smaller one, and the rungs may miss it. So this
  /// comes down from the whole of SRAM, each time by what has overflowed.
  Terms largest_arena_at(double price) {
    constexpr int most_rounds = 5;
    Terms terms{usable_bytes_, price};
    for (int round = 0; round < most_rounds; ++round) {
      const std::optional<Path> path = search_beam(terms);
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
      const std::optional<Path> path = search_beam({arena_bytes, prohibitive_price});
      if (!path) return;
      finalists_.add(*path);
    }
  }

  Refusal refusal() const {
    const TileConfig& tiles = graph_->arch().tiles;
    const OperatorId id = misfit_ ? misfit_->op : graph_->nodes().front().id;
    const Operator& op = graph_->graph().operators[id];
    const std::optional<TileProgram>& smallest = finalists_.smallest();
    if (!smallest) {
      const OutOfMemory& lack = misfit_.value().need;
      return {id, fmt::format("{}: {} '{}' does not fit: {} {} bytes on a tile beside its code, and a tile "
                              "has {}. The largest part is "
                              "the {}, with {} bytes, and the runtime takes {}",
                              to_string(op.location), op.type(), op.name,
                              lack.is_lower_bound ? "it needs at least" : "the smallest plan found needs",
                              lack.needed_bytes + tiles.runtime_bytes, tiles.sram_bytes(), lack.largest.name,
                              lack.largest.bytes, tiles.runtime_bytes)};
    }
    return {
        id,
        fmt::format(
            "{}: {} '{}' does not fit: the smallest plan found needs {} bytes on a tile, and a tile has {}. "
            "Buffers take {}, resident constants {}, all operators' code {}, and the runtime {}",
            to_string(op.location), op.type(), op.name, tiles.sram_bytes() - smallest->spare_bytes(),
            tiles.sram_bytes(), smallest->arena_bytes(), smallest->constants().bytes, smallest->code_bytes(),
            tiles.runtime_bytes)};
  }

  std::shared_ptr<const TileGraph> graph_;
  int64_t usable_bytes_;
  int64_t first_effort_;
  int64_t own_effort_ = 0;
  // These are of the free path, which has all of SRAM for its arena and pays nothing for what lasts.
  double free_cycles_ = 0;
  int64_t effort_of_one_ = 0;
  Lattice lattice_;
  Finalists finalists_;
  std::optional<Misfit> misfit_;
};

}  // namespace

std::variant<TileProgram, Refusal> plan_tiles(const Graph& graph, const std::vector<bool>& on_tiles,
                                              PlanCache& cache) {
  return ResidenceSearch(std::make_shared<const TileGraph>(graph, on_tiles, cache)).run();
}

}  // namespace tilesim
