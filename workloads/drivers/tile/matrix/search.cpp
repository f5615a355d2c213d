#include "workloads/drivers/tile/matrix/search.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "models/cost/dram_cost.hpp"
#include "support/arithmetic.hpp"
#include "workloads/drivers/tile/matrix/step_search.hpp"

namespace tilesim {
namespace {

constexpr double no_cycles_yet = std::numeric_limits<double>::infinity();

/// With half a block of channels or less, im2col is used even if it is slower, because it rounds the partials
/// less often.
std::vector<bool> im2col_options(const MatrixProblem& problem) {
  const MatrixLoops& loops = problem.loops;
  if (loops.rows.most_taps() * loops.columns.most_taps() <= 1 || loops.kernel_step_count() > 1 ||
      problem.lanes.are_used() || !problem.allows_im2col) {
    return {false};
  }
  if (2 * loops.extents[Axis::in] <= problem.block_inputs()) return {true};
  return {false, true};
}

/// Lists a problem's spatial tilings, from the smallest shards to the largest along each axis.
class SpatialTilings {
 public:
  SpatialTilings(const MatrixProblem& problem, bool im2col)
      : problem_(problem),
        choice_{.swap_operands = problem.loops.swapped,
                .im2col = im2col,
                .groups_in_lanes = problem.lanes.are_used()} {
    for (const Axis axis : all_axes) {
      splits_[axis] =
          splits_of(problem.loops.extents[axis], grain_of(problem, im2col, axis), problem.arch->tiles.count);
    }
  }

  /// Calls visit(choice, least cycles) for each tiling whose least cycles are below `limit`, which may fall.
  template <class Visit>
  void each_below(const double& limit, const Visit& visit) {
    split_from(0, problem_.arch->tiles.count, limit, visit);
  }

 private:
  template <class Visit>
  void split_from(size_t level, int64_t tiles, const double& limit, const Visit& visit) {
    const Axis axis = all_axes.at(level);
    const std::vector<Split>& splits = splits_[axis];
    auto split = std::partition_point(splits.begin(), splits.end(),
                                      [&](const Split& each) { return each.parts > tiles; });
    for (; split != splits.end(); ++split) {
      choice_.spatial[axis] = split->parts;
      shards_[axis] = split->shard;
      if (level + 1 < all_axes.size()) {
        split_from(level + 1, tiles / split->parts, limit, visit);
      } else if (const double least = least_cycles(problem_, shards_, choice_.im2col); least < limit) {
        visit(choice_, least);
      } else {
        return;  // The remaining shards are larger still.
      }
    }
  }

  const MatrixProblem& problem_;
  PlanChoice choice_;
  PerAxis<std::vector<Split>> splits_;
  AxisCounts shards_{};
};

/// Marks the `count` candidates with the lowest keys. The first of equal ones wins.
template <class Key>
void mark_lowest(const std::vector<Candidate>& candidates, size_t count, const Key& key,
                 std::vector<bool>& marks) {
  std::vector<std::pair<double, size_t>> keys;
  keys.reserve(candidates.size());
  for (const Candidate& candidate : candidates) keys.emplace_back(key(candidate.figures), keys.size());
  count = std::min(count, keys.size());
  std::nth_element(keys.begin(), keys.begin() + count, keys.end());
  for (size_t rank = 0; rank < count; ++rank) marks[keys[rank].second] = true;
}

std::vector<Candidate> marked(const std::vector<Candidate>& candidates, const std::vector<bool>& marks) {
  std::vector<Candidate> kept;
  for (size_t index = 0; index < candidates.size(); ++index) {
    if (marks[index]) kept.push_back(candidates[index]);
  }
  return kept;
}

/// Keeps the candidates that are among the best for some mix of time and of the two kinds of SRAM.
std::vector<Candidate> promising(const std::vector<Candidate>& candidates) {
  constexpr size_t count = 32;
  const auto lasting = [](const PlanFigures& f) { return f.code_bytes + f.constant_bytes; };
  std::vector<bool> marks(candidates.size());
  using Figures = const PlanFigures&;
  mark_lowest(
      candidates, count, [](Figures f) { return f.cycles; }, marks);
  mark_lowest(
      candidates, count, [](Figures f) { return f.cycles * f.cycles * real(f.budget_bytes); }, marks);
  mark_lowest(
      candidates, count, [&](Figures f) { return f.cycles * f.cycles * lasting(f); }, marks);
  mark_lowest(
      candidates, count, [&](Figures f) { return f.cycles * lasting(f) * real(f.budget_bytes); }, marks);
  mark_lowest(
      candidates, count, [&](Figures f) { return f.cycles * lasting(f) * lasting(f); }, marks);
  mark_lowest(
      candidates, count, [](Figures f) { return f.cycles * f.code_bytes; }, marks);
  mark_lowest(
      candidates, count / 4, [](Figures f) { return real(f.result_bytes) + 1e-9 * f.cycles; }, marks);
  return marked(candidates, marks);
}

/// Collects the best candidates that fit, and the smallest of those that do not.
class Shortlist {
 public:
  Shortlist(int64_t budget_bytes, const Prices& prices, size_t rank)
      : budget_bytes_(budget_bytes), prices_(prices), length_(8 + rank), margin_(rank == 0 ? 0.15 : 0.4) {}

  /// The estimates are not exact, so candidates a little behind the best are kept too.
  double price_to_beat() const {
    if (fitting_.empty()) return no_cycles_yet;
    const PlanFigures& best = fitting_.front().figures;
    const double near_best = best.priced(prices_) + margin_ * (best.cycles + prices_.of(best.code_bytes, 0));
    return fitting_.size() < length_ ? near_best
                                     : std::min(near_best, fitting_.back().figures.priced(prices_));
  }

  void add(const Candidate& candidate) {
    if (candidate.figures.budget_bytes > budget_bytes_) {
      if (!smallest_ || candidate.figures.budget_bytes < smallest_->figures.budget_bytes) {
        smallest_ = candidate;
      }
      return;
    }
    const double price = candidate.figures.priced(prices_);
    if (price >= price_to_beat() && !fitting_.empty()) return;
    if (std::any_of(fitting_.begin(), fitting_.end(),
                    [&](const Candidate& other) { return other.is_same_plan(candidate); })) {
      return;
    }
    const auto is_no_dearer = [&](const Candidate& other) { return other.figures.priced(prices_) <= price; };
    fitting_.insert(std::partition_point(fitting_.begin(), fitting_.end(), is_no_dearer), candidate);
    if (fitting_.size() > length_) fitting_.pop_back();
    while (fitting_.size() > 1 && fitting_.back().figures.priced(prices_) > price_to_beat()) {
      fitting_.pop_back();
    }
  }

  std::vector<Candidate> candidates() const {
    return fitting_.empty() ? std::vector{smallest_.value()} : fitting_;
  }

 private:
  int64_t budget_bytes_;
  Prices prices_;
  size_t length_;
  double margin_;
  std::vector<Candidate> fitting_;
  std::optional<Candidate> smallest_;
};

/// Returns the tilings of a band that are worth cutting into steps: the cheapest, and the leanest.
std::vector<Candidate> seeds_for_steps(const std::vector<Candidate>& band, int64_t budget_bytes,
                                       const Prices& prices, double price_to_beat) {
  std::vector<Candidate> seeds;
  for (const Candidate& candidate : band) {
    const PlanFigures& figures = candidate.figures;
    const bool overlaps = overlaps_transfers(*candidate.problem);
    // Steps only add time, unless they overlap. Then they halve it at best.
    const double least_price = figures.priced(prices) - (overlaps ? figures.cycles / 2 : 0);
    if ((figures.budget_bytes > budget_bytes || overlaps) && figures.result_bytes < budget_bytes &&
        least_price < price_to_beat) {
      seeds.push_back(candidate);
    }
  }
  std::vector<bool> marks(seeds.size());
  mark_lowest(
      seeds, 8, [&](const PlanFigures& f) { return f.priced(prices); }, marks);
  mark_lowest(
      seeds, 8, [&](const PlanFigures& f) { return f.priced(prices) * std::sqrt(real(f.budget_bytes)); },
      marks);
  return marked(seeds, marks);
}

/// Returns what every plan pays beyond least_cycles(), for its constants and for operands that hold the
/// tiles.
double unavoidable_price(const MatrixProblem& problem, const Prices& prices) {
  double price = 0;
  for (const Source* source : {&problem.input, &problem.weights}) {
    const int64_t elements = product_of(source->operand.extents);
    if (source->is_free()) {
      price += prices.of(0, real(elements * source->chain.front()->bytes() / problem.arch->tiles.count));
    }
    // A convolution's windows may skip a part of its input.
    const bool is_read_whole =
        source == &problem.weights || problem.loops.rows.source_step * problem.loops.columns.source_step == 1;
    if (source->layout.in_dram && problem.overlap == Overlap::none && is_read_whole) {
      const DramTraffic traffic{.read_bytes = elements * source->format->bytes()};
      price += real(arrival_cycles(*problem.arch, traffic, tiles_link_time(*problem.arch, traffic)));
    }
  }
  return price;
}

}  // namespace

Candidate candidate_for(const MatrixProblem& problem, const PlanChoice& choice, bool spreads_constants) {
  const Estimate estimated = estimate(problem, choice, spreads_constants);
  return {&problem, estimated.geometry.choice, spreads_constants, estimated.figures};
}

MatrixSearch::MatrixSearch(std::vector<std::shared_ptr<const MatrixProblem>> problems)
    : problems_(std::move(problems)), least_cycles_(no_cycles_yet) {
  for (const auto& problem : problems_) {
    for (const bool im2col : im2col_options(*problem)) {
      SpatialTilings(*problem, im2col).each_below(least_cycles_, [&](const PlanChoice&, double least) {
        least_cycles_ = least;
      });
      AxisCounts whole = problem->loops.extents;
      for (const Axis axis : all_axes) whole[axis] = round_up(whole[axis], grain_of(*problem, im2col, axis));
      most_cycles_ = std::max(most_cycles_, least_cycles(*problem, whole, im2col));
    }
  }
}

double MatrixSearch::band_start(size_t index) const {
  return index == 0 ? 0 : std::max(least_cycles_, 1.0) * std::pow(1.4, index);
}

const std::vector<Candidate>& MatrixSearch::band(size_t index) {
  if (index < bands_.size()) return bands_[index];
  std::vector<Candidate> all;
  const double start = band_start(index);
  for (const auto& problem : problems_) {
    for (const bool im2col : im2col_options(*problem)) {
      SpatialTilings(*problem, im2col)
          .each_below(band_start(index + 1), [&](const PlanChoice& choice, double least) {
            if (least < start) return;
            const Estimate estimated = estimate(*problem, choice);
            all.push_back({problem.get(), estimated.geometry.choice, false, estimated.figures});
            if (estimated.keeps_constant_in_place()) all.push_back(candidate_for(*problem, choice, true));
          });
    }
  }
  return bands_.emplace_back(promising(all));
}

std::vector<Candidate> MatrixSearch::shortlist(int64_t budget_bytes, const Prices& prices, size_t rank) {
  Shortlist best(budget_bytes, prices, rank);
  const StepSearch steps(budget_bytes, prices);
  const double unavoidable = unavoidable_price(*problems_.front(), prices);
  for (size_t index = 0;
       band_start(index) <= most_cycles_ && band_start(index) + unavoidable < best.price_to_beat(); ++index) {
    const std::vector<Candidate>& tilings = band(index);
    for (const Candidate& candidate : tilings) best.add(candidate);
    for (const Candidate& seed : seeds_for_steps(tilings, budget_bytes, prices, best.price_to_beat())) {
      best.add(steps.cut(seed));
    }
    // Larger shards are of no use if nothing has fitted by now.
    constexpr size_t most_vain_bands = 4;
    if (index >= most_vain_bands && best.price_to_beat() == no_cycles_yet) break;
  }
  const std::vector<Candidate> leaders = best.candidates();
  // Refining is dear where steps are many, so there only the first few candidates get it.
  constexpr int64_t few_steps = 24;
  for (size_t place = 0; const Candidate& leader : leaders) {
    if (place++ < 3 || product_of(leader.choice.temporal) <= few_steps) best.add(steps.refine(leader));
  }
  return best.candidates();
}

}  // namespace tilesim
