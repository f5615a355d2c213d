#include "workloads/drivers/tile/matrix/problem.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/arch/modes.hpp"
#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

const Format& input_format(const PlanRequest& request, size_t input) {
  return *request.graph.type_of(request.op.inputs[input]).format;
}

const MatrixMode& block_mode(const PlanRequest& request) {
  const MatrixMode* mode =
      mode_for(request.arch.tiles, input_format(request, 0), input_format(request, 1), *request.op.partials);
  ensure(mode != nullptr, "the tiles offer the operator");
  return *mode;
}

const MatrixMode* lane_mode(const PlanRequest& request) {
  return lane_mode_for(request.arch.tiles, input_format(request, 0), input_format(request, 1),
                       *request.op.partials);
}

Lanes lanes_for(const TileConfig& tiles, const MatrixMode& mode, const Contraction& problem) {
  const int64_t lanes = tiles.lane_count(mode);
  const int64_t channels = std::gcd(lanes, std::gcd(problem.extents[Axis::in], problem.extents[Axis::out]));
  // The taps of a block are neighbours in the input.
  const bool slides = std::all_of(problem.columns.phases.begin(), problem.columns.phases.end(),
                                  [](const Phase& phase) { return std::abs(phase.input_step) == 1; });
  return {lanes / channels, slides && problem.columns.most_taps() > 1 ? tiles.lane_taps(mode) : 1};
}

Placement spread_constant(const Factor& factor, const AxisOrder& layout, int64_t tiles) {
  Shape shape;
  std::vector<size_t> memory_order;
  for (size_t index = 0; index < layout.size(); ++index) {
    shape.push_back(factor.extents[factor.view[index]]);
    memory_order.push_back(std::find(factor.view.begin(), factor.view.end(), layout[index]) -
                           factor.view.begin());
  }
  return spread(shape, memory_order, tiles);
}

Source source_of(const PlanRequest& request, const MatrixMode& mode, const Factor& factor,
                 const AxisOrder& layout) {
  const TensorType& type = request.graph.type_of(request.op.inputs[factor.input]);
  const std::optional<Placement>& placed = request.placements[factor.input];
  Source source{type.format, format_in_mode(mode, *type.format), {}, request.chains[factor.input]};
  source.placement =
      placed
          ? *placed
          : spread_constant(factor, layout,
                            tiles_for_constant({source.chain.front(), type.shape}, request.arch.tiles.count));
  summarise(factor, source);
  return source;
}

std::vector<Contraction> allowed_problems(const PlanRequest& request, const KernelSteps& steps) {
  std::vector<Contraction> problems = contractions_of(request.graph, request.op, steps);
  // The matrix unit has a scale for each of its own output channels, and none for each position.
  if (!request.op.channel_scales.empty()) problems.resize(1);
  if (problems.size() == 1 || !request.arch.tiles.stationary_constants || request.op.pinned_plan) {
    return problems;
  }
  const auto is_constant = [&](const Factor& factor) {
    return !request.chains[factor.input].empty() ||
           request.graph.values[request.graph.cast_origin(request.op.inputs[factor.input])].role ==
               Role::constant;
  };
  std::erase_if(problems, [&](const Contraction& problem) {
    return is_constant(problem.input) && !is_constant(problem.weights);
  });
  return problems;
}

std::shared_ptr<const Job> with_sources(const PlanRequest& request, Job job) {
  job.input = source_of(request, *job.mode, job.problem.input, job.input_layout());
  for (const Axis axis : {Axis::row, Axis::column}) {
    // A window that skips inputs finds fewer on each tile, and further apart.
    job.input.spans[axis] = ceil_div(job.input.spans[axis], job.problem.field(axis).source_step);
    job.input.strides[axis] *= job.problem.field(axis).source_step;
  }
  job.weights = source_of(request, *job.mode, job.problem.weights, weights_layout);
  return std::make_shared<const Job>(std::move(job));
}

}  // namespace

/// Matches each of the factor's axes with the placement's axis that one step along it falls in.
void summarise(const Factor& factor, Source& source) {
  auto held = source.placement.axes.rbegin();
  int64_t held_step = 1;
  int64_t step = 1;
  for (auto axis = factor.view.rbegin(); axis != factor.view.rend(); step *= factor.extents[*axis++]) {
    if (factor.extents[*axis] == 1) continue;
    while (held_step * held->extent <= step) held_step *= (held++)->extent;
    int64_t longest = 1;
    for (const Span& span : held->spans) longest = std::max(longest, span.count);
    const int64_t entries_per_step = step / held_step;
    source.spans[*axis] = std::clamp<int64_t>(longest / entries_per_step, 1, factor.extents[*axis]);
    source.strides[*axis] = held->stride * entries_per_step;
  }
  source.layout = factor.view;
  std::stable_sort(source.layout.begin(), source.layout.end(), [&](Axis a, Axis b) {
    return std::pair(source.spans[a] == 1, source.strides[a]) >
           std::pair(source.spans[b] == 1, source.strides[b]);
  });
  source.tiles = std::ssize(tiles_of(source.placement));
}

const Format& bias_format(const PlanRequest& request) {
  const Format& format = input_format(request, 2);
  if (!holds_exactly(formats::float32, format)) {
    request.op.refuse(fmt::format(
        "the bias is {}; the tiles add floats of at most 32 bits, so give it a dtype", format.name));
  }
  return format;
}

std::vector<std::shared_ptr<const Job>> jobs_for(const PlanRequest& request,
                                                 const std::vector<KernelSteps>& kernel_steps) {
  const Operator& op = request.op;
  Job job{.arch = &request.arch,
          .mode = &block_mode(request),
          .result_format = request.graph.type_of(op.result).format};
  if (op.inputs.size() > 2) {
    job.bias_format = &bias_format(request);
    job.bias = request.placements[2];
  }
  if (op.scale_tensor) job.scale = request.placements.back();
  if (op.multipliers) job.channel_scales = request.placements.back();
  job.finishing = {.from = job.mode->partials,
                   .to = &request.graph.format_before_cast(op),
                   .bias_format = job.bias_format,
                   .lowest = op.activation.lowest,
                   .highest = op.activation.highest};
  if (op.cast) {
    job.finishing.cast = {job.result_format, op.cast->attributes.rounding, op.cast->attributes.overflow};
  }

  std::vector<std::shared_ptr<const Job>> jobs;
  for (const KernelSteps& steps : kernel_steps) {
    for (Contraction& problem : allowed_problems(request, steps)) {
      job.problem = std::move(problem);
      jobs.push_back(with_sources(request, job));
      const AxisCounts& extents = job.problem.extents;
      const bool has_small_groups = op.is<ConvAttributes>() && !job.problem.swapped &&
                                    extents[Axis::group] > 1 && extents[Axis::in] < job.block_inputs();
      if (const MatrixMode* mode = has_small_groups ? lane_mode(request) : nullptr) {
        Job in_lanes = job;
        in_lanes.mode = mode;
        in_lanes.lanes = lanes_for(request.arch.tiles, *mode, job.problem);
        jobs.push_back(with_sources(request, std::move(in_lanes)));
      }
    }
  }
  return jobs;
}

bool Job::sums_are_results() const {
  return !bias && finishing.from == finishing.to && finishing.cast.to == nullptr &&
         !std::isfinite(finishing.lowest) && !std::isfinite(finishing.highest);
}

}  // namespace tilesim
