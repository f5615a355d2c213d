#include "workloads/drivers/tile/matrix/problem.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/arch/modes.hpp"
#include "support/arithmetic.hpp"
#include "workloads/drivers/common/epilogue.hpp"

namespace tilesim {
namespace {

const Format& input_format(const PlanRequest& request, size_t input) {
  return *request.graph.type_of(request.op.operands[input]).format;
}

const MatrixMode& block_mode(const PlanRequest& request) {
  const MatrixMode* mode = mode_for(request.arch.tiles, input_format(request, 0), input_format(request, 1),
                                    *request.op.mapping.partials);
  ensure(mode != nullptr, "the tiles offer the operator");
  return *mode;
}

const MatrixMode* lane_mode(const PlanRequest& request) {
  return lane_mode_for(request.arch.tiles, input_format(request, 0), input_format(request, 1),
                       *request.op.mapping.partials);
}

Lanes lanes_for(const TileConfig& tiles, const MatrixMode& mode, const MatrixLoops& loops) {
  const int64_t lanes = tiles.lane_count(mode);
  const int64_t channels = std::gcd(lanes, std::gcd(loops.extents[Axis::in], loops.extents[Axis::out]));
  // A block holds several taps only if they read neighbouring inputs.
  const bool slides = std::all_of(loops.columns.phases.begin(), loops.columns.phases.end(),
                                  [](const Phase& phase) { return std::abs(phase.input_step) == 1; });
  return {lanes / channels, slides && loops.columns.most_taps() > 1 ? tiles.lane_taps(mode) : 1};
}

Layout distribute_constant(const MatrixOperand& operand, const AxisOrder& order, int64_t tiles) {
  Shape shape;
  std::vector<size_t> memory_order;
  for (size_t index = 0; index < order.size(); ++index) {
    shape.push_back(operand.extents[operand.view[index]]);
    memory_order.push_back(std::find(operand.view.begin(), operand.view.end(), order[index]) -
                           operand.view.begin());
  }
  return distribute(shape, memory_order, tiles);
}

Source source_of(const PlanRequest& request, const MatrixMode& mode, const MatrixOperand& operand,
                 const AxisOrder& order) {
  const TensorType& type = request.graph.type_of(request.op.operands[operand.input]);
  const std::optional<Layout>& placed = request.layouts[operand.input];
  Source source{type.format, format_in_mode(mode, *type.format), {}, request.chains[operand.input]};
  source.layout = placed ? *placed
                         : distribute_constant(operand, order,
                                               tiles_for_constant({source.chain.front(), type.shape},
                                                                  request.arch.tiles.count));
  summarise(operand, source);
  return source;
}

std::vector<MatrixLoops> allowed_loops(const PlanRequest& request, const KernelSteps& steps) {
  std::vector<MatrixLoops> nests = loops_of(request.graph, request.op, steps);
  // The matrix unit has a scale for each of its own output channels, and none for each position.
  if (!request.op.epilogue.channel_scales.empty()) nests.resize(1);
  if (nests.size() == 1 || !request.arch.tiles.stationary_constants || request.op.hints.plan) {
    return nests;
  }
  const auto is_constant = [&](const MatrixOperand& operand) {
    return !request.chains[operand.input].empty() || request.are_constant.at(operand.input);
  };
  std::erase_if(nests, [&](const MatrixLoops& loops) {
    return is_constant(loops.input) && !is_constant(loops.weights);
  });
  return nests;
}

std::shared_ptr<const MatrixProblem> with_sources(const PlanRequest& request, MatrixProblem problem) {
  problem.input = source_of(request, *problem.mode, problem.loops.input, problem.input_order());
  for (const Axis axis : {Axis::row, Axis::column}) {
    // A window that skips inputs finds fewer on each tile, and further apart.
    problem.input.spans[axis] = ceil_div(problem.input.spans[axis], problem.loops.field(axis).source_step);
    problem.input.strides[axis] *= problem.loops.field(axis).source_step;
  }
  problem.weights = source_of(request, *problem.mode, problem.loops.weights, weights_order);
  return std::make_shared<const MatrixProblem>(std::move(problem));
}

}  // namespace

/// Matches each of the operand's axes with the layout axis that one step along it falls in.
void summarise(const MatrixOperand& operand, Source& source) {
  auto held = source.layout.axes.rbegin();
  int64_t held_step = 1;
  int64_t step = 1;
  for (auto axis = operand.view.rbegin(); axis != operand.view.rend(); step *= operand.extents[*axis++]) {
    if (operand.extents[*axis] == 1) continue;
    while (held_step * held->extent <= step) held_step *= (held++)->extent;
    int64_t longest = 1;
    for (const Span& span : held->spans) longest = std::max(longest, span.count);
    const int64_t entries_per_step = step / held_step;
    source.spans[*axis] = std::clamp<int64_t>(longest / entries_per_step, 1, operand.extents[*axis]);
    source.strides[*axis] = held->stride * entries_per_step;
  }
  source.order = operand.view;
  std::stable_sort(source.order.begin(), source.order.end(), [&](Axis a, Axis b) {
    return std::pair(source.spans[a] == 1, source.strides[a]) >
           std::pair(source.spans[b] == 1, source.strides[b]);
  });
  source.tiles = std::ssize(tiles_of(source.layout));
}

void check_bias_format(const PlanRequest& request) {
  if (!request.op.has(operand_name::bias)) return;
  const Format& format = input_format(request, 2);
  if (!holds_exactly(formats::float32, format)) {
    request.op.refuse(fmt::format(
        "the bias is {}; the tiles add floats of at most 32 bits, so give it a dtype", format.name));
  }
}

std::vector<std::shared_ptr<const MatrixProblem>> problems_for(const PlanRequest& request,
                                                               const std::vector<KernelSteps>& kernel_steps) {
  const Operator& op = request.op;
  MatrixProblem problem{.arch = &request.arch,
                        .network = network_of(request.arch),
                        .mode = &block_mode(request),
                        .result_format = request.graph.type_of(op.result()).format,
                        .destination = request.destination,
                        .overlap = request.overlap};
  check_bias_format(request);
  if (op.has(operand_name::bias)) problem.bias = request.layouts[2];
  if (op.has(operand_name::log2_scale)) problem.scale = request.layouts.back();
  if (op.has(operand_name::channel_scales)) problem.channel_scales = request.layouts.back();
  problem.epilogue = epilogue_instruction(request.graph, op, *problem.mode->partials);
  problem.epilogue.cast.scale = scale_argument(request.graph, Log2Scale::Argument::of_cast);
  problem.log2_scale = scale_argument(request.graph);
  std::vector<std::shared_ptr<const MatrixProblem>> problems;
  for (const KernelSteps& steps : kernel_steps) {
    for (MatrixLoops& loops : allowed_loops(request, steps)) {
      problem.loops = std::move(loops);
      problems.push_back(with_sources(request, problem));
      const AxisCounts& extents = problem.loops.extents;
      const bool has_small_groups = op.is<ConvAttributes>() && !problem.loops.swapped &&
                                    extents[Axis::group] > 1 && extents[Axis::in] < problem.block_inputs();
      if (const MatrixMode* mode = has_small_groups ? lane_mode(request) : nullptr) {
        MatrixProblem in_lanes = problem;
        in_lanes.mode = mode;
        in_lanes.lanes = lanes_for(request.arch.tiles, *mode, problem.loops);
        problems.push_back(with_sources(request, std::move(in_lanes)));
      }
    }
  }
  return problems;
}

bool MatrixProblem::sums_are_results() const {
  return !bias && epilogue.from == epilogue.to && epilogue.cast.to == nullptr && epilogue.ops.empty() &&
         !std::isfinite(epilogue.lowest) && !std::isfinite(epilogue.highest);
}

}  // namespace tilesim
