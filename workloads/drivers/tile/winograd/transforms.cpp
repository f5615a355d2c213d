#include "workloads/drivers/tile/winograd/transforms.hpp"

#include "workloads/graph/winograd.hpp"

namespace tilesim {
namespace {

using enum Axis;

constexpr AxisOrder image_view{batch, group, out, in, row, column};
constexpr AxisOrder patches_view{group, out, batch, row, column, in};
// A kernel is one patch, and its output channels stand in for the batch.
constexpr AxisOrder kernel_view{group, batch, out, in, row, column};
constexpr AxisOrder transformed_kernel_view{group, out, in, batch, row, column};

PatchSide image_side(const PatchJob& job, const AxisOrder& view, const Shape& shape, int64_t pitch) {
  AxisCounts extents = job.patches;
  extents[row] = shape[2];
  extents[column] = shape[3];
  return {{.view = view, .extents = extents}, pitch};
}

PatchSide transformed_side(const PatchJob& job, const AxisOrder& view, int64_t side) {
  AxisCounts extents = job.chunk;
  extents[out] = side * side;
  return {{.view = view, .extents = extents}};
}

}  // namespace

WinogradTransforms::WinogradTransforms(const PlanRequest& request, const PatchSteps& chunk)
    : request_(request),
      conv_(std::get<ConvAttributes>(request.op.attributes)),
      chunk_(chunk),
      patterns_(winograd_patterns(request.graph, request.op, *request.op.partials)) {}

PatchJob WinogradTransforms::job_with(const Transform& pattern, const Placement& source,
                                      int64_t channels) const {
  PatchJob job{.arch = &request_.arch, .pattern = pattern, .source = source};
  const PatchSteps patches = patch_counts(request_.graph, request_.op);
  job.patches = {{conv_.groups, patches[0], patches[1], patches[2], channels / conv_.groups, 1}};
  job.chunk = {{conv_.groups, chunk_[0], chunk_[1], chunk_[2], channels / conv_.groups, 1}};
  return job;
}

PatchJob WinogradTransforms::input() const {
  PatchJob job = job_with(patterns_.input, request_.placements[0].value(), type_of_input(0).shape[1]);
  job.from = image_side(job, image_view, type_of_input(0).shape, conv_.winograd.tile);
  job.from.origin[row] = -conv_.window[0].padding_before;
  job.from.origin[column] = -conv_.window[1].padding_before;
  job.to = transformed_side(job, patches_view, conv_.winograd.side());
  return job;
}

PatchJob WinogradTransforms::filter() const {
  const Shape& kernel = type_of_input(1).shape;
  PatchJob job = job_with(patterns_.filter, request_.placements[1].value(), type_of_input(0).shape[1]);
  job.patches = job.chunk = {{conv_.groups, kernel[0] / conv_.groups, 1, 1, kernel[1], 1}};
  job.from = image_side(job, kernel_view, kernel, kernel[2]);
  job.to = transformed_side(job, transformed_kernel_view, conv_.winograd.side());
  return job;
}

PatchJob WinogradTransforms::inverse(const Placement& products) const {
  const TensorType& result = request_.graph.type_of(request_.op.result);
  PatchJob job = job_with(patterns_.inverse, products, result.shape[1]);
  job.from = transformed_side(job, patches_view, conv_.winograd.side());
  job.to = image_side(job, image_view, result.shape, conv_.winograd.tile);
  if (request_.op.inputs.size() > 2) {
    job.pattern.bias.format = &bias_format(request_);
    job.bias = request_.placements[2];
  }
  return job;
}

}  // namespace tilesim
