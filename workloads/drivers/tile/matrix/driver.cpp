#include "workloads/drivers/tile/matrix/driver.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "workloads/drivers/tile/matrix/lowering.hpp"
#include "workloads/drivers/tile/matrix/search.hpp"
#include "workloads/drivers/tile/matrix/transposition.hpp"

namespace tilesim {
namespace {

using Problems = std::vector<std::shared_ptr<const MatrixProblem>>;

OutOfMemory out_of_memory_for(const PlanRequest& request, const Candidate& candidate, const Plan& plan) {
  const Geometry& geometry = candidate.estimate.geometry;
  const std::array parts{
      plan.kernel->largest_buffer,
      NamedBytes{fmt::format("tensor '{}'", request.op.name),
                 buffer_bytes(geometry.result.elements, *candidate.problem->result_format)},
      NamedBytes{"operator's code", candidate.estimate.code_bytes}};
  return {budget_taken(request, plan), *std::max_element(parts.begin(), parts.end())};
}

/// Lowers every candidate, and compares them by the cost of their actual instructions.
Outcome fastest_that_fits(const PlanRequest& request, const std::vector<Candidate>& candidates) {
  std::optional<Plan> fastest;
  std::optional<OutOfMemory> smallest;
  for (const Candidate& candidate : candidates) {
    Plan plan = lower(*candidate.problem, candidate.estimate.geometry);
    const int64_t bytes = budget_taken(request, plan);
    if (bytes > request.budget_bytes) {
      if (!smallest || bytes < smallest->needed_bytes) smallest = out_of_memory_for(request, candidate, plan);
    } else if (!fastest || cycles_with_casts(request, plan) < cycles_with_casts(request, *fastest)) {
      fastest = std::move(plan);
    }
  }
  return fastest ? Outcome(std::move(*fastest)) : Outcome(smallest.value());
}

Outcome pinned_plan(const PlanRequest& request, const PlanChoice& choice) {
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
  return fastest_that_fits(request, {{*problem, estimate(**problem, choice)}});
}

Outcome searched_plan(const PlanRequest& request, const Problems& problems) {
  constexpr int most_searches = 8;
  std::optional<OutOfMemory> out_of_memory;
  int64_t budget_bytes = request.budget_bytes;
  for (int search = 0; search < most_searches; ++search) {
    const Shortlist shortlist = search_plans(problems, budget_bytes);
    if (shortlist.fitting.empty()) return fastest_that_fits(request, {shortlist.smallest.value()});
    Outcome outcome = fastest_that_fits(request, shortlist.fitting);
    if (std::holds_alternative<Plan>(outcome)) return outcome;
    // The code is larger than estimated, so search again with a budget that allows for the difference.
    out_of_memory = std::get<OutOfMemory>(outcome);
    int64_t most_estimated = 0;
    for (const Candidate& candidate : shortlist.fitting) {
      most_estimated = std::max(most_estimated, candidate.estimate.bytes());
    }
    budget_bytes = most_estimated - (out_of_memory->needed_bytes - request.budget_bytes) * (search + 1);
  }
  return out_of_memory.value();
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

Outcome best_plan(const PlanRequest& request) {
  if (request.op.hints.plan) return pinned_plan(request, *request.op.hints.plan);
  Outcome usual = searched_plan(request, problems_for(request, usual_kernel_steps(request)));
  const std::vector<KernelSteps> finer = finer_kernel_steps(request);
  if (std::holds_alternative<Plan>(usual) || finer.empty()) return usual;
  Outcome in_parts = searched_plan(request, problems_for(request, finer));
  const auto* out_of_memory = std::get_if<OutOfMemory>(&in_parts);
  return out_of_memory == nullptr || out_of_memory->needed_bytes < std::get<OutOfMemory>(usual).needed_bytes
             ? in_parts
             : usual;
}

bool could_gain_by_transposing(const PlanRequest& request) {
  const std::optional<size_t> index = transposable_input(request);
  if (!index) return false;
  const Problems problems = problems_for(request, {whole_kernel});
  const Source& input =
      problems.front()->loops.input.input == index ? problems.front()->input : problems.front()->weights;
  const bool has_lanes = std::any_of(problems.begin(), problems.end(),
                                     [](const auto& problem) { return problem->lanes.are_used(); });
  const Axis channels = problems.front()->loops.extents[Axis::in] == 1 && has_lanes ? Axis::group : Axis::in;
  return problems.front()->loops.extents[channels] > 1 &&
         (input.spans[channels] == 1 || input.strides[channels] != 1);
}

}  // namespace

Outcome plan_matrix(const PlanRequest& request) {
  if (const std::optional<OutOfMemory> out_of_memory = hopeless(request)) return *out_of_memory;
  if (request.op.hints.plan && request.op.hints.plan->transpose_first) {
    if (!transposable_input(request)) {
      request.op.refuse(
          "the plan has transpose_first, which needs a direct convolution's input or a matmul's b, and not a "
          "constant");
    }
    return transposing_first(request, best_plan);
  }
  Outcome untransposed = best_plan(request);
  const auto* plan = std::get_if<Plan>(&untransposed);
  if (plan == nullptr || request.op.hints.plan || !could_gain_by_transposing(request)) return untransposed;
  Outcome transposed = transposing_first(request, best_plan);
  const auto* rival = std::get_if<Plan>(&transposed);
  return rival != nullptr && cycles_with_casts(request, *rival) < cycles_with_casts(request, *plan)
             ? transposed
             : untransposed;
}

}  // namespace tilesim
