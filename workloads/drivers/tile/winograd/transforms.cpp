#include "workloads/drivers/tile/winograd/transforms.hpp"

#include "workloads/ops/winograd/winograd.hpp"

namespace tilesim {
namespace {

using enum Axis;

constexpr AxisOrder image_view{batch, group, out, in, row, column};
constexpr AxisOrder patches_view{group, out, batch, row, column, in};
// A kernel is one patch, and its output channels stand in for the batch.
constexpr AxisOrder kernel_view{group, batch, out, in, row, column};
constexpr AxisOrder transformed_kernel_view{group, out, in, batch, row, column};

PatchSide image_side(const PatchProblem& problem, const AxisOrder& view, const Shape& shape, int64_t pitch) {
  AxisCounts extents = problem.patches;
  extents[row] = shape[2];
  extents[column] = shape[3];
  return {{.view = view, .extents = extents}, pitch};
}

PatchSide transformed_side(const PatchProblem& problem, const AxisOrder& view, int64_t side) {
  AxisCounts extents = problem.chunk;
  extents[out] = side * side;
  return {{.view = view, .extents = extents}};
}

}  // namespace

WinogradTransforms::WinogradTransforms(const PlanRequest& request, const PatchSteps& chunk)
    : request_(request),
      conv_(request.op.as<ConvAttributes>()),
      chunk_(chunk),
      patterns_(winograd_patterns(request.graph, request.op, *request.op.mapping.partials)) {}

PatchProblem WinogradTransforms::problem_with(const Transform& pattern, const Layout& source,
                                              int64_t channels) const {
  PatchProblem problem{.arch = &request_.arch, .pattern = pattern, .source = source};
  const PatchSteps patches = patch_counts(request_.graph, request_.op);
  problem.patches = {{conv_.groups, patches[0], patches[1], patches[2], channels / conv_.groups, 1}};
  problem.chunk = {{conv_.groups, chunk_[0], chunk_[1], chunk_[2], channels / conv_.groups, 1}};
  return problem;
}

PatchProblem WinogradTransforms::input() const {
  PatchProblem problem =
      problem_with(patterns_.input, request_.layouts[0].value(), type_of_input(0).shape[1]);
  problem.from = image_side(problem, image_view, type_of_input(0).shape, request_.op.hints.winograd.tile);
  problem.from.origin[row] = -conv_.window[0].padding_before;
  problem.from.origin[column] = -conv_.window[1].padding_before;
  problem.to = transformed_side(problem, patches_view, request_.op.hints.winograd.side());
  return problem;
}

PatchProblem WinogradTransforms::filter() const {
  const Shape& kernel = type_of_input(1).shape;
  PatchProblem problem =
      problem_with(patterns_.filter, request_.layouts[1].value(), type_of_input(0).shape[1]);
  problem.patches = problem.chunk = {{conv_.groups, kernel[0] / conv_.groups, 1, 1, kernel[1], 1}};
  problem.from = image_side(problem, kernel_view, kernel, kernel[2]);
  problem.to = transformed_side(problem, transformed_kernel_view, request_.op.hints.winograd.side());
  return problem;
}

PatchProblem WinogradTransforms::inverse(const Layout& products) const {
  const TensorType& result = request_.graph.type_of(request_.op.result());
  PatchProblem problem = problem_with(patterns_.inverse, products, result.shape[1]);
  problem.from = transformed_side(problem, patches_view, request_.op.hints.winograd.side());
  problem.to = image_side(problem, image_view, result.shape, request_.op.hints.winograd.tile);
  problem.is_stored = request_.destination != Destination::sram;
  if (request_.op.has(operand_name::bias)) {
    problem.pattern.bias.format = type_of_input(2).format;
    problem.bias = request_.layouts[2];
  }
  return problem;
}

}  // namespace tilesim
