#include "workloads/drivers/tile/matrix/search.hpp"

#include <algorithm>
#include <limits>

#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

using JobPointer = std::shared_ptr<const Job>;

constexpr size_t shortlist_length = 12;
constexpr size_t most_serial_searches = 400;

/// With half a block of channels or less, packing is not left to speed: it also spares roundings of the
/// partials. A weight block of MX elements has one scale a side, and so one tap.
std::vector<bool> packing_options(const Job& job) {
  const Contraction& problem = job.problem;
  if (problem.rows.most_taps() * problem.columns.most_taps() <= 1 || problem.kernel_step_count() > 1 ||
      job.lanes.are_used() || job.input.unit_format->is_microscaled()) {
    return {false};
  }
  if (2 * problem.extents[Axis::in] <= job.block_inputs()) return {true};
  return {false, true};
}

class Search {
 public:
  explicit Search(int64_t budget_bytes) : budget_bytes_(budget_bytes) {}

  void try_parallel_splits(const JobPointer& job, bool pack_kernel) {
    const int64_t tiles = job->arch->tiles.count;
    for (const Axis axis : all_axes) {
      splits_[axis] = splits_of(job->problem.extents[axis], grain_of(*job, pack_kernel, axis), tiles);
    }
    choice_ = {.swap_operands = job->problem.swapped,
               .pack_kernel = pack_kernel,
               .groups_in_lanes = job->lanes.are_used()};
    split_from(job, 0, tiles);
  }

  Shortlist finish() {
    try_serial_splits();
    if (shortlist_.fitting.empty()) find_smallest();
    return std::move(shortlist_);
  }

 private:
  struct Deferred {
    JobPointer job;
    PlanChoice choice;
    double cycles;
    int64_t floor_bytes = 0;  ///< The result and the constants stay whole, however small the chunks.
  };

  void try_serial_splits() {
    std::stable_sort(too_large_.begin(), too_large_.end(),
                     [](const Deferred& a, const Deferred& b) { return a.cycles < b.cycles; });
    size_t searches = 0;
    for (Deferred& deferred : too_large_) {
      if (deferred.cycles >= cycles_to_beat() ||
          (searches >= most_serial_searches && !shortlist_.fitting.empty())) {
        return;
      }
      deferred.floor_bytes = with_smallest_chunks(*deferred.job, deferred.choice).data_bytes;
      if (deferred.floor_bytes > budget_bytes_) continue;
      ++searches;
      offer({deferred.job, split_in_series(*deferred.job, deferred.choice)});
    }
  }

  /// So that a refusal names a size that would do.
  void find_smallest() {
    std::stable_sort(too_large_.begin(), too_large_.end(),
                     [](const Deferred& a, const Deferred& b) { return a.floor_bytes < b.floor_bytes; });
    too_large_.resize(std::min(too_large_.size(), most_serial_searches));
    for (const Deferred& deferred : too_large_) {
      if (deferred.floor_bytes > budget_bytes_) {
        offer({deferred.job, split_in_series(*deferred.job, deferred.choice)});
      }
    }
  }

  double cycles_to_beat() const {
    const std::vector<Candidate>& fitting = shortlist_.fitting;
    return fitting.size() < shortlist_length ? std::numeric_limits<double>::infinity()
                                             : fitting.back().estimate.cycles;
  }

  void split_from(const JobPointer& job, size_t level, int64_t tiles) {
    const Axis axis = all_axes.at(level);
    for (const Split& split : splits_[axis]) {
      if (split.parts > tiles) continue;
      choice_.parallel[axis] = split.parts;
      shares_[axis] = split.share;
      if (level + 1 < all_axes.size()) {
        split_from(job, level + 1, tiles / split.parts);
      } else if (least_cycles(*job, shares_, choice_.pack_kernel) < cycles_to_beat()) {
        consider(job);
      } else {
        return;  // The remaining shares are larger still.
      }
    }
  }

  void consider(const JobPointer& job) {
    const Estimate whole = estimate(*job, choice_);
    if (whole.cycles >= cycles_to_beat()) return;
    if (whole.bytes() > budget_bytes_) too_large_.push_back({job, choice_, whole.cycles});
    offer({job, whole});
  }

  void offer(Candidate candidate) {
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

  static Estimate with_smallest_chunks(const Job& job, PlanChoice choice) {
    choice.serial = job.problem.extents;
    return estimate(job, choice);
  }

  /// A quarter more steps along the axis, or the fewest more that shrink its chunk. None if it cannot shrink.
  static std::optional<PlanChoice> with_more_steps(const Job& job, const Geometry& geometry, Axis axis) {
    const int64_t smaller_chunk = geometry.chunk[axis] - grain_of(job, geometry.choice.pack_kernel, axis);
    if (smaller_chunk == 0) return std::nullopt;
    PlanChoice choice = geometry.choice;
    choice.serial[axis] =
        std::max(ceil_div(geometry.share[axis], smaller_chunk), choice.serial[axis] * 5 / 4);
    return product_of(choice.serial) * job.problem.kernel_step_count() <= most_steps ? std::optional(choice)
                                                                                     : std::nullopt;
  }

  /// Keeps taking the step that frees the most of the missing bytes for each cycle that it adds.
  Estimate split_in_series(const Job& job, const PlanChoice& choice) const {
    Estimate current = estimate(job, choice);
    while (current.bytes() > budget_bytes_) {
      std::optional<Estimate> best;
      double best_gain = 0;
      for (const Axis axis : all_axes) {
        const std::optional<PlanChoice> finer = with_more_steps(job, current.geometry, axis);
        if (!finer) continue;
        const Estimate next = estimate(job, *finer);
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
  AxisCounts shares_{};
  std::vector<Deferred> too_large_;
  Shortlist shortlist_;
};

}  // namespace

Shortlist search_plans(const std::vector<JobPointer>& jobs, int64_t budget_bytes) {
  Search search(budget_bytes);
  for (const JobPointer& job : jobs) {
    for (const bool pack_kernel : packing_options(*job)) search.try_parallel_splits(job, pack_kernel);
  }
  return search.finish();
}

}  // namespace tilesim
