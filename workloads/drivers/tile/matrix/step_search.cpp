#include "workloads/drivers/tile/matrix/step_search.hpp"

#include <algorithm>

#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

/// Returns the candidate with about `factor` times the steps along the axis, and at least one size of chunk
/// further that way. Returns nothing if there is no such chunk, or if there would be too many steps.
std::optional<Candidate> with_steps(const Candidate& candidate, Axis axis, double factor) {
  const MatrixProblem& problem = *candidate.problem;
  PlanChoice choice = candidate.choice;
  const int64_t grains = ceil_div(ceil_div(problem.loops.extents[axis], choice.spatial[axis]),
                                  grain_of(problem, choice.im2col, axis));
  int64_t& steps = choice.temporal[axis];
  const auto wanted = static_cast<int64_t>(real(steps) * factor);
  if (factor > 1 ? steps >= grains : steps == 1) return std::nullopt;
  steps = factor > 1 ? std::max(wanted, ceil_div(grains, ceil_div(grains, steps) - 1))
                     : std::clamp<int64_t>(wanted, 1, steps - 1);
  if (product_of(choice.temporal) * problem.loops.kernel_step_count() > most_steps) return std::nullopt;
  return candidate_for(problem, choice, candidate.spreads_constants);
}

}  // namespace

bool overlaps_transfers(const MatrixProblem& problem) {
  return problem.overlap == Overlap::double_buffers &&
         (problem.input.comes_by_dma || problem.weights.comes_by_dma || problem.stores_result());
}

bool StepSearch::is_better(const Candidate& candidate, const Candidate& rival) const {
  constexpr double least_gain = 0.003;
  return candidate.figures.budget_bytes <= budget_bytes_ &&
         candidate.figures.priced(prices_) <
             rival.figures.priced(prices_) - least_gain * rival.figures.cycles;
}

/// Adds steps along the axis that frees the most bytes over budget for each added cycle, until the plan fits.
Candidate StepSearch::fitted(Candidate candidate, std::optional<Axis> kept) const {
  while (candidate.figures.budget_bytes > budget_bytes_) {
    const PlanFigures now = candidate.figures;
    const bool is_far = now.budget_bytes - now.result_bytes > 3 * (budget_bytes_ - now.result_bytes) / 2;
    std::optional<Candidate> best;
    double best_gain = 0;
    for (const Axis axis : all_axes) {
      if (axis == kept) continue;
      std::optional<Candidate> next = with_steps(candidate, axis, is_far ? 2 : 1.25);
      // A second step brings a second buffer, and only a third frees anything.
      if (next && next->figures.budget_bytes >= now.budget_bytes && overlaps_transfers(*candidate.problem)) {
        next = with_steps(*next, axis, 2);
      }
      if (!next) continue;
      const double freed = real(now.budget_bytes - std::max(next->figures.budget_bytes, budget_bytes_));
      const double gain =
          freed / std::max(next->figures.priced(prices_) - now.priced(prices_), 1 + now.cycles / 1000);
      if (gain > best_gain) std::tie(best, best_gain) = std::pair(next, gain);
    }
    if (!best) break;
    candidate = *best;
  }
  return candidate;
}

Candidate StepSearch::cut(Candidate candidate) const {
  candidate = fitted(candidate, std::nullopt);
  for (bool has_gained = overlaps_transfers(*candidate.problem); has_gained;) {
    const Candidate before = candidate;
    for (const Axis axis : all_axes) {
      const std::optional<Candidate> finer =
          with_steps(before, axis, before.choice.temporal[axis] == 1 ? 3 : 2);
      if (finer && is_better(*finer, candidate)) candidate = *finer;
    }
    has_gained = !candidate.is_same_plan(before);
  }
  return candidate;
}

Candidate StepSearch::refine(Candidate candidate) const {
  if (candidate.figures.budget_bytes > budget_bytes_) return candidate;
  for (bool has_gained = product_of(candidate.choice.temporal) > 1; has_gained;) {
    const Candidate before = candidate;
    for (const Axis axis : all_axes) {
      for (const double factor : {0.0, 0.5, 0.85}) {
        const std::optional<Candidate> coarser = with_steps(before, axis, factor);
        if (!coarser || (factor > 0 && coarser->choice.temporal[axis] == 1)) continue;
        const Candidate rival = fitted(*coarser, axis);
        if (is_better(rival, candidate)) candidate = rival;
      }
    }
    const Candidate finer = cut(candidate);
    if (is_better(finer, candidate)) candidate = finer;
    has_gained = !candidate.is_same_plan(before);
  }
  return candidate;
}

}  // namespace tilesim
