#include "workloads/drivers/tile/winograd/patch_stage.hpp"

#include <algorithm>
#include <limits>

#include "models/cost/exchange_cost.hpp"
#include "models/cost/vector_cost.hpp"
#include "support/arithmetic.hpp"
#include "workloads/drivers/tile/matrix/fetch_estimate.hpp"
#include "workloads/kernels/redistribute.hpp"

namespace tilesim {
namespace {

using enum Axis;

/// The shape of a transform instruction.
constexpr std::array point_axes{group, batch, row, column, in};

/// The entries that these patches take.
AxisCounts sizes_of(const PatchSide& side, int64_t length, AxisCounts patches) {
  if (side.pitch == 0) {
    patches[out] = length * length;
    return patches;
  }
  for (const Axis axis : {row, column}) patches[axis] = (patches[axis] - 1) * side.pitch + length;
  return patches;
}

Shape strides_of(const PatchSide& side, int64_t length, const Box& box, int64_t element_bytes) {
  AxisCounts strides = box.strides;
  Shape within{length * strides[out] * element_bytes, strides[out] * element_bytes};
  if (side.pitch > 0) {
    within = ordered(strides, std::array{row, column}, element_bytes);
    for (const Axis axis : {row, column}) strides[axis] *= side.pitch;
  }
  return concatenated(within, ordered(strides, point_axes, element_bytes));
}

}  // namespace

PatchStage::PatchStage(PatchJob job)
    : job_(std::move(job)),
      source_{job_.pattern.source.format, job_.pattern.source.format, job_.source},
      layout_{.cycles = std::numeric_limits<double>::infinity()} {
  summarise(job_.from.tensor, source_);
  Layout layout;
  search(0, job_.arch->tiles.count, layout);
}

/// The columns come last, and take all the tiles that are left.
void PatchStage::search(size_t level, int64_t tiles, Layout& layout) {
  constexpr std::array order{in, group, batch, row, column};
  const Axis axis = order.at(level);
  const int64_t lanes =
      std::max<int64_t>(job_.arch->tiles.vector.bytes_per_cycle / job_.pattern.arithmetic->bytes(), 1);
  for (const Split& split : splits_of(job_.chunk[axis], axis == in ? lanes : 1, tiles)) {
    layout.parts[axis] = split.parts;
    layout.share[axis] = std::min(split.share, job_.chunk[axis]);
    if (axis != order.back()) {
      search(level + 1, tiles / split.parts, layout);
      continue;
    }
    complete(layout);
    if (layout.cycles < layout_.cycles) layout_ = layout;
    return;
  }
}

void PatchStage::complete(Layout& layout) const {
  const Architecture& arch = *job_.arch;
  const Transform& pattern = job_.pattern;
  const AxisCounts fetched = sizes_of(job_.from, pattern.inputs, layout.share);
  layout.feed = {dense_box(fetched, block_input_layout), fetched};
  AxisCounts kept = layout.share;
  for (const Axis axis : patch_axes) kept[axis] *= job_.to.pitch > 0 ? steps(axis) : 1;
  layout.result = dense_box(sizes_of(job_.to, pattern.outputs, kept), block_input_layout);

  const int64_t channels = layout.share[in];
  const double runs_sent =
      real(product_of(layout.share) / channels) * real(pattern.outputs * pattern.outputs);
  layout.cycles = estimate_fetch(arch, source_, layout.feed, block_input_layout, product_of(layout.parts))
                      .cycles(arch.tiles) +
                  real(transform_cycles(arch.tiles, transform_of(layout, layout.share))) +
                  runs_sent * real(run_cycles(arch.exchange, channels * pattern.destination.format->bytes()));
}

Transform PatchStage::transform_of(const Layout& layout, const AxisCounts& counts) const {
  Transform transform = job_.pattern;
  transform.shape = ordered(counts, point_axes);
  transform.source.at.strides =
      strides_of(job_.from, transform.inputs, layout.feed.box, transform.source.format->bytes());
  transform.destination.at.strides =
      strides_of(job_.to, transform.outputs, layout.result, transform.destination.format->bytes());
  if (job_.bias) {
    const int64_t bytes = transform.bias.format->bytes();
    transform.bias.at.strides = {layout.share[in] * bytes, 0, 0, 0, bytes};
  }
  return transform;
}

int64_t PatchStage::steps(Axis axis) const { return ceil_div(job_.patches[axis], job_.chunk[axis]); }

/// Numbered within the step.
Windows PatchStage::patches_in(const AxisCounts& step) const {
  const AxisCounts tile_strides = dense_box(layout_.parts, all_axes).strides;
  Windows windows;
  for (const Axis axis : all_axes) {
    const int64_t count = std::min(job_.chunk[axis], job_.patches[axis] - step[axis] * job_.chunk[axis]);
    const int64_t share = layout_.share[axis];
    for (int64_t part = 0; part * share < count; ++part) {
      windows[axis].windows.push_back(
          {part * tile_strides[axis], part * share, std::min(share, count - part * share)});
    }
  }
  return windows;
}

Windows PatchStage::entries_of(Windows patches, const PatchSide& side, int64_t length,
                               const AxisCounts& step) const {
  for (const Axis axis : all_axes) patches[axis].extent = side.tensor.extents[axis];
  if (side.pitch == 0) {
    patches[out].windows.front().count = length * length;
    return patches;
  }
  for (const Axis axis : patch_axes) {
    for (Window& window : patches[axis].windows) {
      window.begin += step[axis] * job_.chunk[axis];
      if (axis == batch) continue;
      window.begin = side.origin[axis] + window.begin * side.pitch;
      window.count = (window.count - 1) * side.pitch + length;
    }
  }
  return patches;
}

Placement PatchStage::result() const {
  const auto entries = [&](const AxisCounts& step) {
    return entries_of(patches_in(step), job_.to, job_.pattern.outputs, step);
  };
  Windows all = entries({});
  for (const Axis axis : patch_axes) {
    // A transformed tensor is overwritten in each step.
    for (AxisCounts step{}; job_.to.pitch > 0 && ++step[axis] < steps(axis);) {
      const Windows later = entries(step);
      for (Window window : later[axis].windows) {
        window.local = step[axis] * layout_.result.sizes[axis] / steps(axis);
        all[axis].windows.push_back(window);
      }
    }
  }
  return placement_of(all, job_.to.tensor.view, layout_.result);
}

int64_t PatchStage::result_bytes() const {
  return buffer_bytes(layout_.result.elements, *job_.pattern.destination.format);
}

Box PatchStage::bias_box() const {
  AxisCounts sizes = all_ones;
  for (const Axis axis : {group, in}) sizes[axis] = layout_.share[axis];
  return dense_box(sizes, all_axes);
}

int64_t PatchStage::staging_bytes() const {
  return layout_.feed.route == Route::staged ? buffer_bytes(layout_.feed.box.elements, *source_.format) : 0;
}

int64_t PatchStage::scratch_bytes() const {
  const int64_t bias_bytes = job_.bias ? buffer_bytes(bias_box().elements, *job_.pattern.bias.format) : 0;
  return staging_bytes() + buffer_bytes(layout_.feed.box.elements, *source_.format) + bias_bytes;
}

void PatchStage::emit(const AxisCounts& step, const Addresses& at, bool check_scale,
                      std::vector<Instruction>& code) const {
  const int64_t buffer = at.scratch + staging_bytes();
  const int64_t bias = buffer + buffer_bytes(layout_.feed.box.elements, *source_.format);
  const Windows patches = patches_in(step);
  StepCode stage;
  OperandFeed(source_, layout_.feed, job_.from.tensor, block_input_layout)
      .fetch(entries_of(patches, job_.from, job_.pattern.inputs, step), {at.source, at.scratch, buffer},
             stage);
  if (job_.bias) {
    Windows wanted = entries_of(patches, job_.to, job_.pattern.outputs, step);
    for (const Axis axis : patch_axes) wanted[axis] = replicated(wanted[axis]);
    stage.add_transfer(transfer_of(*job_.bias, at.bias, placement_of(wanted, all_axes, bias_box()), bias,
                                   job_.pattern.bias.format->bytes()));
  }
  int64_t offset = 0;
  for (const Axis axis : patch_axes) {
    if (job_.to.pitch > 0) {
      offset += step[axis] * layout_.result.sizes[axis] / steps(axis) * layout_.result.strides[axis];
    }
  }
  for_each_class(patches, [&](const AxisCounts& counts, const TileSet& tiles) {
    Transform transform = transform_of(layout_, counts);
    transform.source.at.address = buffer;
    transform.destination.at.address = at.destination + offset * transform.destination.format->bytes();
    transform.bias.at.address = bias;
    transform.checked = check_scale;
    stage.local.push_back({std::move(transform), tiles});
  });
  std::move(stage).append_to(code, job_.arch->tiles.count);
}

}  // namespace tilesim
