#include "workloads/drivers/tile/matrix/driver.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "workloads/drivers/tile/matrix/lowering.hpp"
#include "workloads/drivers/tile/matrix/search.hpp"
#include "workloads/drivers/tile/matrix/transposition.hpp"

namespace tilesim {
namespace {

using Jobs = std::vector<std::shared_ptr<const Job>>;

Shortfall shortfall_of(const PlanRequest& request, const Candidate& candidate, int64_t needed_bytes) {
  const Geometry& geometry = candidate.estimate.geometry;
  const std::array parts{scratch_of(*candidate.job, geometry).largest(),
                         NamedBytes{fmt::format("tensor '{}'", request.op.name),
                                    buffer_bytes(geometry.result.elements, *candidate.job->result_format)},
                         NamedBytes{"operator's code", candidate.estimate.code_bytes}};
  return {needed_bytes, *std::max_element(parts.begin(), parts.end())};
}

/// Emits the candidates and costs their real instructions.
Outcome fastest_that_fits(const PlanRequest& request, const std::vector<Candidate>& candidates) {
  std::optional<OperatorPlan> fastest;
  std::optional<Shortfall> smallest;
  for (const Candidate& candidate : candidates) {
    OperatorPlan plan = lower(candidate.job, candidate.estimate.geometry);
    measure(request.arch, plan);
    const int64_t bytes = budget_taken(request, plan);
    if (bytes > request.budget_bytes) {
      if (!smallest || bytes < smallest->needed_bytes) smallest = shortfall_of(request, candidate, bytes);
    } else if (!fastest || cycles_with_casts(request, plan) < cycles_with_casts(request, *fastest)) {
      fastest = std::move(plan);
    }
  }
  return fastest ? Outcome(std::move(*fastest)) : Outcome(smallest.value());
}

Outcome pinned_plan(const PlanRequest& request, const PlanChoice& choice) {
  const Jobs jobs = jobs_for(request, {choice.kernel_steps});
  const auto job = std::find_if(jobs.begin(), jobs.end(), [&](const auto& one) {
    return one->problem.swapped == choice.swap_operands && one->lanes.are_used() == choice.groups_in_lanes;
  });
  if (choice.groups_in_lanes && (job == jobs.end() || choice.pack_kernel)) {
    request.op.refuse(
        "the plan has groups_in_lanes, which needs several groups of less than a block of channels, neither "
        "swapped nor packed");
  }
  if (job == jobs.end()) {
    request.op.refuse(
        "the plan swaps the operands, which needs a matmul, or a 1x1 convolution of one image, with one "
        "scale for all channels");
  }
  const auto exceeds = [](const AxisCounts& counts, int64_t limit) {
    for (const int64_t count : counts.items) limit /= count;
    return limit == 0;
  };
  if (exceeds(choice.parallel, request.arch.tiles.count)) {
    request.op.refuse(
        fmt::format("the plan has more parallel parts than the {} tiles", request.arch.tiles.count));
  }
  const int64_t kernel_steps = (*job)->problem.kernel_step_count();
  if (choice.pack_kernel && kernel_steps > 1) {
    request.op.refuse("the plan both packs the kernel and splits it into steps");
  }
  if (exceeds(choice.serial, most_steps / kernel_steps)) {
    request.op.refuse(fmt::format("the plan has more than {} serial steps", most_steps));
  }
  return fastest_that_fits(request, {{*job, estimate(**job, choice)}});
}

Outcome searched_plan(const PlanRequest& request, const Jobs& jobs) {
  constexpr int most_searches = 8;
  std::optional<Shortfall> shortfall;
  int64_t budget_bytes = request.budget_bytes;
  for (int search = 0; search < most_searches; ++search) {
    const Shortlist shortlist = search_plans(jobs, budget_bytes);
    if (shortlist.fitting.empty()) return fastest_that_fits(request, {shortlist.smallest.value()});
    Outcome outcome = fastest_that_fits(request, shortlist.fitting);
    if (std::holds_alternative<OperatorPlan>(outcome)) return outcome;
    // The estimate took the code for smaller than it is. Ask for plans that leave room for the difference.
    shortfall = std::get<Shortfall>(outcome);
    int64_t most_estimated = 0;
    for (const Candidate& candidate : shortlist.fitting) {
      most_estimated = std::max(most_estimated, candidate.estimate.bytes());
    }
    budget_bytes = most_estimated - (shortfall->needed_bytes - request.budget_bytes) * (search + 1);
  }
  return shortfall.value();
}

KernelSteps kernel_size(const PlanRequest& request) {
  if (!request.op.is<ConvAttributes>()) return whole_kernel;
  const Shape weights = request.graph.kernel_shape(request.op);
  return {weights[2], weights[3]};
}

/// A dilated kernel can also go tap by tap, which spares fetching what lies between the taps.
std::vector<KernelSteps> usual_kernel_steps(const PlanRequest& request) {
  const KernelSteps kernel = kernel_size(request);
  std::vector<KernelSteps> options{whole_kernel};
  for (const size_t axis : {0, 1}) {
    if (kernel.at(axis) == 1 ||
        std::get<ConvAttributes>(request.op.attributes).window.at(axis).dilation == 1) {
      continue;
    }
    for (KernelSteps steps : std::vector(options)) {
      steps.at(axis) = kernel.at(axis);
      if (steps[0] * steps[1] <= most_steps) options.push_back(steps);
    }
  }
  return options;
}

/// The kernel in ever smaller parts, rows first.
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
  if (request.op.pinned_plan) return pinned_plan(request, *request.op.pinned_plan);
  Outcome usual = searched_plan(request, jobs_for(request, usual_kernel_steps(request)));
  const std::vector<KernelSteps> finer = finer_kernel_steps(request);
  if (std::holds_alternative<OperatorPlan>(usual) || finer.empty()) return usual;
  Outcome in_parts = searched_plan(request, jobs_for(request, finer));
  const auto* shortfall = std::get_if<Shortfall>(&in_parts);
  return shortfall == nullptr || shortfall->needed_bytes < std::get<Shortfall>(usual).needed_bytes ? in_parts
                                                                                                   : usual;
}

bool could_gain_by_transposing(const PlanRequest& request) {
  const std::optional<size_t> index = transposable_input(request);
  if (!index) return false;
  const Jobs jobs = jobs_for(request, {whole_kernel});
  const Source& input =
      jobs.front()->problem.input.input == index ? jobs.front()->input : jobs.front()->weights;
  const bool has_lanes =
      std::any_of(jobs.begin(), jobs.end(), [](const auto& job) { return job->lanes.are_used(); });
  const Axis channels = jobs.front()->problem.extents[Axis::in] == 1 && has_lanes ? Axis::group : Axis::in;
  return jobs.front()->problem.extents[channels] > 1 &&
         (input.spans[channels] == 1 || input.strides[channels] != 1);
}

}  // namespace

Outcome plan_matrix(const PlanRequest& request) {
  if (const std::optional<Shortfall> shortfall = hopeless(request)) return *shortfall;
  if (request.op.pinned_plan && request.op.pinned_plan->transpose_first) {
    if (!transposable_input(request)) {
      request.op.refuse(
          "the plan has transpose_first, which needs a direct convolution's input or a matmul's b, and not a "
          "constant");
    }
    return transposing_first(request, best_plan);
  }
  Outcome as_it_lies = best_plan(request);
  const auto* plan = std::get_if<OperatorPlan>(&as_it_lies);
  if (plan == nullptr || request.op.pinned_plan || !could_gain_by_transposing(request)) return as_it_lies;
  Outcome transposed = transposing_first(request, best_plan);
  const auto* rival = std::get_if<OperatorPlan>(&transposed);
  return rival != nullptr && cycles_with_casts(request, *rival) < cycles_with_casts(request, *plan)
             ? transposed
             : as_it_lies;
}

}  // namespace tilesim
