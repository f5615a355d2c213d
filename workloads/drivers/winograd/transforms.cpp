#include "workloads/drivers/winograd/transforms.hpp"

#include <algorithm>
#include "support/arithmetic.hpp"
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

int64_t as_headroom(int64_t bits) { return std::clamp<int64_t>(bits, 0, highest_log2_scale); }

/// Enough that no FP8 values can overflow the arithmetic.
int64_t forward_headroom(const Coefficients& matrix, const Format& from, const Format& arithmetic) {
  double gain = 1;
  for (int64_t index = 0; index < matrix.rows; ++index) gain = std::max(gain, matrix.gain(index));
  return as_headroom(ceil_log2(largest_value(from) * gain * gain / largest_value(arithmetic)));
}

}  // namespace

WinogradTransforms::WinogradTransforms(const PlanRequest& request, const PatchSteps& chunk)
    : request_(request),
      conv_(std::get<ConvAttributes>(request.op.attributes)),
      chunk_(chunk),
      matrices_(winograd_matrices(conv_.winograd)),
      scales_(winograd_scales(request.graph, request.op)) {}

PatchJob WinogradTransforms::job_with(const Coefficients& matrix, const Format& from, const Format& to,
                                      int64_t channels) const {
  PatchJob job{&request_.arch, {request_.op.partials, matrix.rows, matrix.columns, matrix.entries}};
  job.pattern.source.format = &from;
  job.pattern.destination.format = &to;
  const PatchSteps patches = patch_counts(request_.graph, request_.op);
  job.patches = {{conv_.groups, patches[0], patches[1], patches[2], channels / conv_.groups, 1}};
  job.chunk = {{conv_.groups, chunk_[0], chunk_[1], chunk_[2], channels / conv_.groups, 1}};
  return job;
}

PatchJob WinogradTransforms::forward(const Coefficients& matrix, size_t input, const Shape& scales) const {
  const Format& format = *type_of_input(input).format;
  PatchJob job = job_with(matrix, format, format, type_of_input(0).shape[1]);
  job.source = request_.placements[input].value();
  job.pattern.destination_scales = scales;
  if (format.is_fp8()) job.pattern.headroom = forward_headroom(matrix, format, *job.pattern.arithmetic);
  return job;
}

PatchJob WinogradTransforms::input() const {
  PatchJob job = forward(matrices_.input, 0, scales_.input);
  job.from = image_side(job, image_view, type_of_input(0).shape, conv_.winograd.tile);
  job.from.origin[row] = -conv_.window[0].padding_before;
  job.from.origin[column] = -conv_.window[1].padding_before;
  job.to = transformed_side(job, patches_view, conv_.winograd.side());
  return job;
}

PatchJob WinogradTransforms::filter() const {
  const Shape& kernel = type_of_input(1).shape;
  PatchJob job = forward(matrices_.filter, 1, scales_.filter);
  job.patches = job.chunk = {{conv_.groups, kernel[0] / conv_.groups, 1, 1, kernel[1], 1}};
  job.from = image_side(job, kernel_view, kernel, kernel[2]);
  job.to = transformed_side(job, transformed_kernel_view, conv_.winograd.side());
  return job;
}

PatchJob WinogradTransforms::inverse(const Placement& products) const {
  const TensorType& result = request_.graph.type_of(request_.op.result);
  PatchJob job = job_with(matrices_.inverse, *request_.op.partials, *result.format, result.shape[1]);
  job.source = products;
  job.from = transformed_side(job, patches_view, conv_.winograd.side());
  job.to = image_side(job, image_view, result.shape, conv_.winograd.tile);
  for (size_t position = 0; position < scales_.input.size(); ++position) {
    const int64_t scale = -scales_.input[position] - scales_.filter[position];
    job.pattern.source_scales.push_back(scale);
    // The products are larger than the sums that they cancel to, so they stay as small as they can without
    // any being scaled down.
    const int64_t room = as_headroom(low_six_bits(scale));
    job.pattern.headroom = position == 0 ? room : std::min(job.pattern.headroom, room);
  }
  if (request_.op.inputs.size() > 2) {
    job.pattern.bias.format = &bias_format(request_);
    job.bias = request_.placements[2];
  }
  return job;
}

}  // namespace tilesim
