#include "workloads/drivers/tile/matrix/search.hpp"

#include <algorithm>
#include <limits>

#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

using ProblemPointer = std::shared_ptr<const MatrixProblem>;

constexpr size_t shortlist_length = 12;
constexpr size_t most_temporal_searches = 400;

/// With half a block of channels or less, im2col is used even if it is slower, because it rounds the partials
/// less often. MX formats cannot use it: a weight block has one scale per side, and so only one tap.
std::vector<bool> im2col_options(const MatrixProblem& problem) {
  const MatrixLoops& loops = problem.loops;
  if (loops.rows.most_taps() * loops.columns.most_taps() <= 1 || loops.kernel_step_count() > 1 ||
      problem.lanes.are_used() || problem.input.unit_format->is_microscaled()) {
    return {false};
  }
  if (2 * loops.extents[Axis::in] <= problem.block_inputs()) return {true};
  return {false, true};
}

class Search {
 public:
  explicit Search(int64_t budget_bytes) : budget_bytes_(budget_bytes) {}

  void try_spatial_tilings(const ProblemPointer& problem, bool im2col) {
    const int64_t tiles = problem->arch->tiles.count;
    for (const Axis axis : all_axes) {
      splits_[axis] = splits_of(problem->loops.extents[axis], grain_of(*problem, im2col, axis), tiles);
    }
    choice_ = {.swap_operands = problem->loops.swapped,
               .im2col = im2col,
               .groups_in_lanes = problem->lanes.are_used()};
    split_from(problem, 0, tiles);
  }

  Shortlist finish() {
    try_temporal_tilings();
    if (shortlist_.fitting.empty()) find_smallest();
    return std::move(shortlist_);
  }

 private:
  struct Deferred {
    ProblemPointer problem;
    PlanChoice choice;
    double cycles;
    int64_t floor_bytes = 0;  ///< The result and the constants stay whole, however small the chunks are.
  };

  void try_temporal_tilings() {
    std::stable_sort(too_large_.begin(), too_large_.end(),
                     [](const Deferred& a, const Deferred& b) { return a.cycles < b.cycles; });
    size_t searches = 0;
    for (Deferred& deferred : too_large_) {
      if (deferred.cycles >= cycles_to_beat() ||
          (searches >= most_temporal_searches && !shortlist_.fitting.empty())) {
        return;
      }
      deferred.floor_bytes = with_smallest_chunks(*deferred.problem, deferred.choice).data_bytes;
      if (deferred.floor_bytes > budget_bytes_) continue;
      ++searches;
      add_candidate({deferred.problem, tile_temporally(*deferred.problem, deferred.choice)});
    }
  }

  /// Looks for the smallest plan, so that an out-of-memory error can name a size that would be enough.
  void find_smallest() {
    std::stable_sort(too_large_.begin(), too_large_.end(),
                     [](const Deferred& a, const Deferred& b) { return a.floor_bytes < b.floor_bytes; });
    too_large_.resize(std::min(too_large_.size(), most_temporal_searches));
    for (const Deferred& deferred : too_large_) {
      if (deferred.floor_bytes > budget_bytes_) {
        add_candidate({deferred.problem, tile_temporally(*deferred.problem, deferred.choice)});
      }
    }
  }

  double cycles_to_beat() const {
    const std::vector<Candidate>& fitting = shortlist_.fitting;
    return fitting.size() < shortlist_length ? std::numeric_limits<double>::infinity()
                                             : fitting.back().estimate.cycles;
  }

  void split_from(const ProblemPointer& problem, size_t level, int64_t tiles) {
    const Axis axis = all_axes.at(level);
    for (const Split& split : splits_[axis]) {
      if (split.parts > tiles) continue;
      choice_.spatial[axis] = split.parts;
      shards_[axis] = split.shard;
      if (level + 1 < all_axes.size()) {
        split_from(problem, level + 1, tiles / split.parts);
      } else if (least_cycles(*problem, shards_, choice_.im2col) < cycles_to_beat()) {
        consider(problem);
      } else {
        return;  // The remaining shards are larger still.
      }
    }
  }

  void consider(const ProblemPointer& problem) {
    const Estimate whole = estimate(*problem, choice_);
    if (whole.cycles >= cycles_to_beat()) return;
    if (whole.bytes() > budget_bytes_) too_large_.push_back({problem, choice_, whole.cycles});
    add_candidate({problem, whole});
  }

  void add_candidate(Candidate candidate) {
    if (candidate.estimate.bytes() > budget_bytes_) {
      if (!shortlist_.smallest || candidate.estimate.bytes() < shortlist_.smallest->estimate.bytes()) {
        shortlist_.smallest = std::move(candidate);
      }
      return;
    }
    std::vector<Candidate>& fitting = shortlist_.fitting;
    const auto is_no_slower = [&](const Candidate& other) {
      return other.estimate.cycles <= candidate.estimate.cycles;
    };
    const auto place = std::partition_point(fitting.begin(), fitting.end(), is_no_slower);
    fitting.insert(place, std::move(candidate));
    if (fitting.size() > shortlist_length) fitting.pop_back();
  }

  static Estimate with_smallest_chunks(const MatrixProblem& problem, PlanChoice choice) {
    choice.temporal = problem.loops.extents;
    return estimate(problem, choice);
  }

  /// Adds a quarter more steps along the axis, or more if the chunk needs that to shrink. Returns nothing if
  /// the chunk cannot shrink, or if there would be too many steps.
  static std::optional<PlanChoice> with_more_steps(const MatrixProblem& problem, const Geometry& geometry,
                                                   Axis axis) {
    const int64_t smaller_chunk = geometry.chunk[axis] - grain_of(problem, geometry.choice.im2col, axis);
    if (smaller_chunk == 0) return std::nullopt;
    PlanChoice choice = geometry.choice;
    choice.temporal[axis] =
        std::max(ceil_div(geometry.shard[axis], smaller_chunk), choice.temporal[axis] * 5 / 4);
    return product_of(choice.temporal) * problem.loops.kernel_step_count() <= most_steps
               ? std::optional(choice)
               : std::nullopt;
  }

  /// Greedily adds steps along the axis that frees the most bytes over budget per added cycle, until it fits.
  Estimate tile_temporally(const MatrixProblem& problem, const PlanChoice& choice) const {
    Estimate current = estimate(problem, choice);
    while (current.bytes() > budget_bytes_) {
      std::optional<Estimate> best;
      double best_gain = 0;
      for (const Axis axis : all_axes) {
        const std::optional<PlanChoice> finer = with_more_steps(problem, current.geometry, axis);
        if (!finer) continue;
        const Estimate next = estimate(problem, *finer);
        const auto freed = static_cast<double>(current.bytes() - std::max(next.bytes(), budget_bytes_));
        const double gain = freed / std::max(next.cycles - current.cycles, 1.0);
        if (gain <= best_gain) continue;
        best = next;
        best_gain = gain;
      }
      if (!best) break;
      current = *best;
    }
    return current;
  }

  int64_t budget_bytes_;
  PerAxis<std::vector<Split>> splits_;
  PlanChoice choice_;
  AxisCounts shards_{};
  std::vector<Deferred> too_large_;
  Shortlist shortlist_;
};

}  // namespace

Shortlist search_plans(const std::vector<ProblemPointer>& problems, int64_t budget_bytes) {
  Search search(budget_bytes);
  for (const ProblemPointer& problem : problems) {
    for (const bool im2col : im2col_options(*problem)) search.try_spatial_tilings(problem, im2col);
  }
  return search.finish();
}

}  // namespace tilesim
