#include "workloads/drivers/tile/winograd/patch_stage.hpp"

#include <algorithm>
#include <limits>

#include "models/cost/vector_cost.hpp"
#include "models/network/network.hpp"
#include "support/arithmetic.hpp"
#include "workloads/drivers/tile/matrix/fetch_estimate.hpp"
#include "workloads/kernels/redistribute.hpp"

namespace tilesim {
namespace {

using enum Axis;

/// A transform instruction's shape has these axes.
constexpr std::array point_axes{group, batch, row, column, in};

/// Returns how many tensor entries these patches cover along each axis.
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

PatchStage::PatchStage(PatchProblem problem)
    : problem_(std::move(problem)),
      network_(network_of(*problem_.arch)),
      source_{.operand = problem_.from.tensor,
              .format = problem_.pattern.source.format,
              .unit_format = problem_.pattern.source.format,
              .buffer_order = block_input_order,
              .layout = problem_.source},
      sharding_{.cycles = std::numeric_limits<double>::infinity()} {
  summarise(source_);
  Sharding sharding;
  search(0, problem_.arch->tiles.count, sharding);
}

/// Tries the splits of each axis in turn. The columns come last, and take all the tiles that are left.
void PatchStage::search(size_t level, int64_t tiles, Sharding& sharding) {
  constexpr std::array order{in, group, batch, row, column};
  const Axis axis = order.at(level);
  const int64_t lanes = std::max<int64_t>(
      problem_.arch->tiles.vector.bytes_per_cycle / problem_.pattern.arithmetic->bytes(), 1);
  for (const Split& split : splits_of(problem_.chunk[axis], axis == in ? lanes : 1, tiles)) {
    sharding.parts[axis] = split.parts;
    sharding.shard[axis] = std::min(split.shard, problem_.chunk[axis]);
    if (axis != order.back()) {
      search(level + 1, tiles / split.parts, sharding);
      continue;
    }
    complete(sharding);
    if (sharding.cycles < sharding_.cycles) sharding_ = sharding;
    return;
  }
}

void PatchStage::complete(Sharding& sharding) const {
  const Architecture& arch = *problem_.arch;
  const Transform& pattern = problem_.pattern;
  const AxisCounts fetched = sizes_of(problem_.from, pattern.inputs, sharding.shard);
  sharding.feed = {dense_box(fetched, block_input_order), fetched};
  AxisCounts kept = sharding.shard;
  for (const Axis axis : patch_axes) kept[axis] *= keeps_all_steps() ? steps(axis) : 1;
  sharding.result = dense_box(sizes_of(problem_.to, pattern.outputs, kept), block_input_order);

  const int64_t channels = sharding.shard[in];
  const double runs_sent =
      real(product_of(sharding.shard) / channels) * real(pattern.outputs * pattern.outputs);
  sharding.cycles =
      estimate_fetch(arch, *network_, source_, sharding.feed, sharding.parts).cycles(arch.tiles) +
      real(transform_cycles(arch.tiles, transform_of(sharding, sharding.shard))) +
      runs_sent * real(network_->run_cycles(channels * pattern.destination.format->bytes(), false));
}

Transform PatchStage::transform_of(const Sharding& sharding, const AxisCounts& counts) const {
  Transform transform = problem_.pattern;
  transform.shape = ordered(counts, point_axes);
  transform.source.at.strides =
      strides_of(problem_.from, transform.inputs, sharding.feed.box, transform.source.format->bytes());
  transform.destination.at.strides =
      strides_of(problem_.to, transform.outputs, sharding.result, transform.destination.format->bytes());
  if (problem_.bias) {
    const int64_t bytes = transform.bias.format->bytes();
    transform.bias.at.strides = {sharding.shard[in] * bytes, 0, 0, 0, bytes};
  }
  return transform;
}

int64_t PatchStage::steps(Axis axis) const { return ceil_div(problem_.patches[axis], problem_.chunk[axis]); }

/// Returns each tile's patches in this step, numbered from the step's first patch.
Windows PatchStage::patches_in(const AxisCounts& step) const {
  const AxisCounts tile_strides = dense_box(sharding_.parts, all_axes).strides;
  Windows windows;
  for (const Axis axis : all_axes) {
    const int64_t count =
        std::min(problem_.chunk[axis], problem_.patches[axis] - step[axis] * problem_.chunk[axis]);
    const int64_t shard = sharding_.shard[axis];
    for (int64_t part = 0; part * shard < count; ++part) {
      windows[axis].windows.push_back(
          {part * tile_strides[axis], part * shard, std::min(shard, count - part * shard)});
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
      window.begin += step[axis] * problem_.chunk[axis];
      if (axis == batch) continue;
      window.begin = side.origin[axis] + window.begin * side.pitch;
      window.count = (window.count - 1) * side.pitch + length;
    }
  }
  return patches;
}

Layout PatchStage::result() const {
  const auto entries = [&](const AxisCounts& step) {
    return entries_of(patches_in(step), problem_.to, problem_.pattern.outputs, step);
  };
  Windows all = entries({});
  for (const Axis axis : patch_axes) {
    // A transformed tensor is overwritten in each step.
    for (AxisCounts step{}; keeps_all_steps() && ++step[axis] < steps(axis);) {
      const Windows later = entries(step);
      for (Window window : later[axis].windows) {
        window.local = step[axis] * sharding_.result.sizes[axis] / steps(axis);
        all[axis].windows.push_back(window);
      }
    }
  }
  return layout_of(all, problem_.to.tensor.view, sharding_.result);
}

Layout PatchStage::result_of(const AxisCounts& step) const {
  return layout_of(entries_of(patches_in(step), problem_.to, problem_.pattern.outputs, step),
                   problem_.to.tensor.view, sharding_.result);
}

int64_t PatchStage::result_bytes() const {
  return buffer_bytes(sharding_.result.elements, *problem_.pattern.destination.format);
}

Box PatchStage::bias_box() const {
  AxisCounts sizes = all_ones;
  for (const Axis axis : {group, in}) sizes[axis] = sharding_.shard[axis];
  return dense_box(sizes, all_axes);
}

PatchStage::Addresses PatchStage::with_buffers(Addresses at, int64_t when, KernelBuilder& kernel) const {
  const auto buffer = [&](const char* name, const Box& box, const Format& format) {
    return kernel.allocate(name, {buffer_bytes(box.elements, format), when, when});
  };
  const Feed& feed = sharding_.feed;
  if (feed.route == Route::staged) {
    at.staging_buffer = buffer("staging buffer of a transform", feed.box, *source_.format);
  }
  at.input_buffer = buffer("input buffer of a transform", feed.box, *source_.format);
  if (problem_.bias) at.bias_buffer = buffer("bias buffer", bias_box(), *problem_.pattern.bias.format);
  return at;
}

void PatchStage::emit(const AxisCounts& step, const Addresses& at, KernelBuilder& kernel) const {
  const Windows patches = patches_in(step);
  StepCode stage;
  OperandFeed(source_, sharding_.feed)
      .fetch(entries_of(patches, problem_.from, problem_.pattern.inputs, step),
             {at.source, at.staging_buffer, at.input_buffer}, stage);
  if (problem_.bias) {
    Windows wanted = entries_of(patches, problem_.to, problem_.pattern.outputs, step);
    for (const Axis axis : patch_axes) wanted[axis] = replicated(wanted[axis]);
    stage.transfers.push_back(transfer_of(*problem_.bias, at.bias, layout_of(wanted, all_axes, bias_box()),
                                          at.bias_buffer, problem_.pattern.bias.format->bytes()));
  }
  int64_t offset = 0;
  for (const Axis axis : patch_axes) {
    if (keeps_all_steps()) {
      offset += step[axis] * sharding_.result.sizes[axis] / steps(axis) * sharding_.result.strides[axis];
    }
  }
  for_each_class(patches, [&](const AxisCounts& counts, const TileSet& tiles) {
    Transform transform = transform_of(sharding_, counts);
    transform.source.at.address = at.input_buffer;
    transform.destination.at.address = at.destination + offset * transform.destination.format->bytes();
    transform.bias.at.address = at.bias_buffer;
    stage.local.push_back({std::move(transform), tiles});
  });
  std::move(stage).append_to(kernel);
}

}  // namespace tilesim
