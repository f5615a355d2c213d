#include "workloads/drivers/tile/matrix/driver.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "workloads/drivers/tile/matrix/lowering.hpp"
#include "workloads/drivers/tile/matrix/search.hpp"
#include "workloads/drivers/tile/matrix/transposition.hpp"

namespace tilesim {
namespace {

using Problems = std::vector<std::shared_ptr<const MatrixProblem>>;

/// Returns the problem that a pinned plan is for, or refuses the plan.
std::shared_ptr<const MatrixProblem> pinned_problem(const PlanRequest& request, const PlanChoice& choice) {
  const Problems problems = problems_for(request, {choice.kernel_steps});
  const auto problem = std::find_if(problems.begin(), problems.end(), [&](const auto& one) {
    return one->loops.swapped == choice.swap_operands && one->lanes.are_used() == choice.groups_in_lanes;
  });
  if (choice.groups_in_lanes && (problem == problems.end() || choice.im2col)) {
    request.op.refuse(
        "the plan has groups_in_lanes, which needs several groups of less than a block of channels, neither "
        "swapped nor packed");
  }
  if (problem == problems.end()) {
    request.op.refuse(
        "the plan swaps the operands, which needs a matmul, or a 1x1 convolution of one image, with one "
        "scale for all channels");
  }
  const auto exceeds = [](const AxisCounts& counts, int64_t limit) {
    for (const int64_t count : counts.items) limit /= count;
    return limit == 0;
  };
  if (exceeds(choice.spatial, request.arch.tiles.count)) {
    request.op.refuse(
        fmt::format("the plan has more parallel parts than the {} tiles", request.arch.tiles.count));
  }
  const int64_t kernel_steps = (*problem)->loops.kernel_step_count();
  if (choice.im2col && kernel_steps > 1) {
    request.op.refuse("the plan both packs the kernel and splits it into steps");
  }
  if (exceeds(choice.temporal, most_steps / kernel_steps)) {
    request.op.refuse(fmt::format("the plan has more than {} serial steps", most_steps));
  }
  return *problem;
}

KernelSteps kernel_size(const PlanRequest& request) {
  if (!request.op.is<ConvAttributes>()) return whole_kernel;
  const Shape weights = request.graph.kernel_shape(request.op);
  return {weights[2], weights[3]};
}

/// A dilated kernel can also run one tap per step, which avoids fetching the inputs between the taps.
std::vector<KernelSteps> usual_kernel_steps(const PlanRequest& request) {
  const KernelSteps kernel = kernel_size(request);
  std::vector<KernelSteps> options{whole_kernel};
  for (const size_t axis : {0, 1}) {
    if (kernel.at(axis) == 1 || request.op.as<ConvAttributes>().window.at(axis).dilation == 1) {
      continue;
    }
    for (KernelSteps steps : std::vector(options)) {
      steps.at(axis) = kernel.at(axis);
      if (steps[0] * steps[1] <= most_steps) options.push_back(steps);
    }
  }
  return options;
}

/// Returns splits of the kernel into ever smaller parts, first along its rows and then along its columns.
std::vector<KernelSteps> finer_kernel_steps(const PlanRequest& request) {
  const KernelSteps kernel = kernel_size(request);
  std::vector<KernelSteps> options;
  KernelSteps steps = whole_kernel;
  for (const size_t axis : {0, 1}) {
    while (steps.at(axis) < kernel.at(axis) && 4 * steps[0] * steps[1] <= most_steps) {
      steps.at(axis) = std::min(4 * steps.at(axis), kernel.at(axis));
      options.push_back(steps);
    }
  }
  return options;
}

/// Plans the products on the operands as they lie.
class ProductPlanner {
 public:
  Outcome operator()(const PlanRequest& request) {
    if (std::optional<PlanChoice> choice = request.op.hints.plan) {
      if (!pinned_) pinned_ = pinned_problem(request, *choice);
      choice->im2col = choice->im2col && pinned_->allows_im2col;
      return best_of(request,
                     {candidate_for(*pinned_, *choice, false), candidate_for(*pinned_, *choice, true)});
    }
    if (!usual_) usual_.emplace(problems_for(request, usual_kernel_steps(request)));
    Outcome outcome = best_of(request, usual_->shortlist(request.budget_bytes, request.prices, request.rank));
    const std::vector<KernelSteps> finer = finer_kernel_steps(request);
    // A kernel in parts needs less room, which is of use only if the usual plan is short of it.
    const auto* plan = std::get_if<Plan>(&outcome);
    if (finer.empty() || (plan != nullptr && product_of(plan->choice.value().temporal) == 1)) return outcome;
    if (!in_parts_) in_parts_.emplace(problems_for(request, finer));
    return better_of(
        request, std::move(outcome),
        best_of(request, in_parts_->shortlist(request.budget_bytes, request.prices, request.rank)));
  }

 private:
  struct Lowered {
    Candidate candidate;
    PlanFigures figures;       ///< These are of the actual instructions.
    std::optional<Plan> plan;  ///< Plans are large, so only those that have won are kept.
    bool has_won = false;
  };

  /// Compares the candidates by the cost of their actual instructions.
  Outcome best_of(const PlanRequest& request, const std::vector<Candidate>& candidates) {
    const Candidate& first = candidates.front();
    if (!pinned_ && first.figures.budget_bytes > request.budget_bytes &&
        product_of(first.choice.temporal) > 1) {
      return out_of_memory_for(request, first);
    }
    // Lowering takes time for each step, and the estimate is at its best where steps are many.
    constexpr int64_t most_lowered_steps = 64;
    const auto rank = [&](const Lowered* each) {
      return std::pair(std::max(each->figures.budget_bytes, request.budget_bytes),
                       each->figures.priced(request.prices));
    };
    std::vector<Lowered*> ranking;
    int64_t steps = 0;
    for (const Candidate& candidate : candidates) {
      steps += product_of(candidate.choice.temporal);
      if (ranking.size() > request.rank && steps > most_lowered_steps && !pinned_) break;
      ranking.push_back(&lowered(request, candidate));
    }
    std::stable_sort(ranking.begin(), ranking.end(),
                     [&](const Lowered* a, const Lowered* b) { return rank(a) < rank(b); });
    size_t place = std::min(request.rank, ranking.size() - 1);
    while (place > 0 && ranking[place]->figures.budget_bytes > request.budget_bytes) --place;
    Lowered* best = ranking[place];
    for (Lowered* loser : ranking) {
      if (loser != best && !loser->has_won) loser->plan.reset();
    }
    best->has_won = true;
    if (!best->plan) best->plan = lower(*best->candidate.problem, geometry_for(best->candidate));
    return if_it_fits(request, *best->plan);
  }

  /// The smallest plan may have thousands of steps, and is not worth lowering.
  static OutOfMemory out_of_memory_for(const PlanRequest& request, const Candidate& candidate) {
    const Scratch scratch = scratch_of(*candidate.problem, geometry_for(candidate));
    const size_t largest =
        std::max_element(scratch.bytes.begin(), scratch.bytes.end()) - scratch.bytes.begin();
    return {
        candidate.figures.budget_bytes,
        std::max(NamedBytes{buffer_names.at(largest), scratch.bytes.at(largest)},
                 NamedBytes{fmt::format("tensor '{}'", request.op.name), candidate.figures.result_bytes})};
  }

  static Geometry geometry_for(const Candidate& candidate) {
    return estimate(*candidate.problem, candidate.choice, candidate.spreads_constants).geometry;
  }

  Lowered& lowered(const PlanRequest& request, const Candidate& candidate) {
    const auto known = std::find_if(lowered_.begin(), lowered_.end(), [&](const Lowered& each) {
      return each.candidate.is_same_plan(candidate);
    });
    if (known != lowered_.end()) return *known;
    Plan plan = lower(*candidate.problem, geometry_for(candidate));
    const PlanFigures figures{.cycles = real(cycles_with_casts(request, plan)),
                              .budget_bytes = budget_taken(request, plan),
                              .code_bytes = real(plan.code_bytes),
                              .constant_bytes = real(plan.constant_bytes),
                              .prefetchable_cycles = real(plan.prefetchable_cycles)};
    return lowered_.emplace_back(Lowered{candidate, figures, std::move(plan)});
  }

  std::shared_ptr<const MatrixProblem> pinned_;
  std::optional<MatrixSearch> usual_;
  std::optional<MatrixSearch> in_parts_;
  std::deque<Lowered> lowered_;
};

bool could_gain_by_transposing(const PlanRequest& request) {
  const std::optional<size_t> index = transposable_input(request);
  if (!index || request.layouts[*index].value().in_dram) return false;
  const Problems problems = problems_for(request, {whole_kernel});
  const Source& input =
      problems.front()->loops.input.input == index ? problems.front()->input : problems.front()->weights;
  const bool has_lanes = std::any_of(problems.begin(), problems.end(),
                                     [](const auto& problem) { return problem->lanes.are_used(); });
  const Axis channels = problems.front()->loops.extents[Axis::in] == 1 && has_lanes ? Axis::group : Axis::in;
  return problems.front()->loops.extents[channels] > 1 &&
         (input.spans[channels] == 1 || input.strides[channels] != 1);
}

class MatrixPlanner {
 public:
  Outcome operator()(const PlanRequest& request) {
    if (const std::optional<OutOfMemory> out_of_memory = hopeless(request)) return *out_of_memory;
    const std::optional<PlanChoice>& pinned = request.op.hints.plan;
    if (pinned && pinned->transpose_first) {
      if (!transposable_input(request)) {
        request.op.refuse(
            "the plan has transpose_first, which needs a direct convolution's input or a matmul's b, and not "
            "a constant");
      }
      return transposing_(request);
    }
    if (!could_transpose_) could_transpose_ = !pinned && could_gain_by_transposing(request);
    Outcome untransposed = as_they_lie_(request);
    return *could_transpose_ ? better_of(request, std::move(untransposed), transposing_(request))
                             : untransposed;
  }

 private:
  ProductPlanner as_they_lie_;
  Planner transposing_ = transposing_first(ProductPlanner());
  std::optional<bool> could_transpose_;
};

}  // namespace

Planner matrix_planner() { return MatrixPlanner(); }

}  // namespace tilesim
