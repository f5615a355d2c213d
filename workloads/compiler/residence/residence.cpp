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
constexpr int64_t effort_near_the_limit = 500'000;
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
    const int64_t spare_bytes = finalists_.add(*free);
    if (spare_bytes >= 0 && !is_cramped(*free)) {
      broaden({usable_bytes_}, effort(), effort_with_ample_sram);
    } else {
      share_out_sram(*free, spare_bytes);
    }
    if (!finalists_.fastest()) shrink_until_it_fits();
    if (!finalists_.fastest()) return refusal();
    return std::move(*finalists_.fastest());
  }

 private:
  int64_t effort() const { return graph_->cache().effort() - first_effort_ + own_effort_; }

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

  /// Repeats a beam search with ever more plans for each operator, so that it looks further ahead.
  void broaden(Terms terms, int64_t effort_of_one, int64_t most_effort) {
    constexpr size_t broadest = 8;
    for (terms.breadth = 2; terms.breadth <= broadest; terms.breadth *= 2) {
      const int64_t before = effort();
      if (before + 3 * effort_of_one > most_effort) return;
      if (const std::optional<Path> path = search_beam(terms)) finalists_.add(*path);
      combine(terms);
      effort_of_one = effort() - before;
    }
  }

  void share_out_sram(const Path& free, int64_t spare_bytes) {
    const int64_t effort_of_one = effort();
    const double streaming_price =
        real(graph_->arch().tiles.count * graph_->read_cycles_of(1 << 24)) / (1 << 24);
    TermsSearch search(usable_bytes_, free, -spare_bytes, streaming_price);
    const auto combine_leaders = [&] {
      std::vector<TermsSearch::Probe> leaders = search.leaders(1.05 * finalists_.path_cycles());
      leaders.resize(std::min<size_t>(leaders.size(), 4));
      for (const TermsSearch::Probe& leader : leaders) combine(search.terms_of(leader));
    };
    // A part of the effort is kept for looking further ahead, if it is enough for that.
    const int64_t most_effort = effort_near_the_limit;
    const int64_t kept_effort = 8 * effort_of_one < most_effort ? most_effort / 2 : 0;
    for (int searches = 1; searches <= most_searches; ++searches) {
      const std::optional<TermsSearch::Probe> probe = search.next(finalists_.path_cycles());
      if (!probe) break;
      const std::optional<Path> path = search_beam(search.terms_of(*probe));
      search.record(*probe, path ? &*path : nullptr, finalists_.room_bytes());
      if (path && path->bytes() <= finalists_.room_bytes() &&
          real(path->cycles) < 1.1 * finalists_.path_cycles())
        finalists_.add(*path);
      // Where code and constants were all that overflowed, no program is much faster than the free one.
      if (spare_bytes < 0 && !is_cramped(free) && finalists_.path_cycles() <= 1.01 * real(free.cycles)) break;
      if (searches < fewest_searches || effort() < most_effort - kept_effort) continue;
      combine_leaders();
      if (finalists_.fastest() || effort() > 4 * most_effort) break;
    }
    combine_leaders();
    const std::vector<TermsSearch::Probe> leaders = search.leaders(std::numeric_limits<double>::infinity());
    if (!leaders.empty()) broaden(search.terms_of(leaders.front()), effort_of_one, most_effort);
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
