#include "workloads/drivers/tile/matrix/tiling.hpp"

#include <algorithm>

#include "support/arithmetic.hpp"

namespace tilesim {

using enum Axis;

Tiling::Tiling(const MatrixProblem& problem, const Geometry& geometry)
    : problem_(problem),
      geometry_(geometry),
      tile_strides_(dense_box(geometry.choice.spatial, all_axes).strides),
      slice_tile_strides_(dense_box(geometry.slices, all_axes).strides) {
  // The slices go to the tiles that the chunk's input channels are split over.
  for (int64_t& stride : slice_tile_strides_.items) stride *= tile_strides_[in];
}

WindowAxis Tiling::chunks(Axis axis, int64_t step) const {
  WindowAxis result{problem_.loops.extents[axis]};
  for (int64_t part = 0; part < geometry_.parts(axis); ++part) {
    const int64_t shard_begin = part * geometry_.shard[axis];
    const int64_t begin = shard_begin + step * geometry_.chunk[axis];
    const int64_t end =
        std::min({begin + geometry_.chunk[axis], shard_begin + geometry_.shard[axis], result.extent});
    if (begin < end) result.windows.push_back({part * tile_strides_[axis], begin, end - begin});
  }
  return result;
}

WindowAxis Tiling::outputs(Axis axis, int64_t step) const {
  WindowAxis result = chunks(axis, step);
  if (axis == in) return result;
  const int64_t output_step = problem_.loops.field(axis).output_step;
  result.extent = problem_.loops.output_extent(axis);
  for (Window& window : result.windows) {
    window.begin *= output_step;
    window.count = std::min(window.count * output_step, result.extent - window.begin);
  }
  return result;
}

WindowAxis Tiling::slices(Axis axis, int64_t step) const {
  if (axis == in) return {1, {Window()}};
  const int64_t size = geometry_.slice[axis];
  WindowAxis result{problem_.loops.output_extent(axis)};
  for (const Window& chunk : outputs(axis, step).windows) {
    for (int64_t index = 0; index * size < chunk.count; ++index) {
      result.windows.push_back({chunk.tile + index * slice_tile_strides_[axis], chunk.begin + index * size,
                                std::min(size, chunk.count - index * size)});
    }
  }
  return result;
}

/// Returns the chunks, with the input channels padded to what the matrix unit reads and the groups broadcast.
Windows Tiling::operand(const MatrixOperand& operand, const AxisCounts& step) const {
  Windows windows;
  for (const Axis axis : all_axes) windows[axis] = chunks(axis, step[axis]);
  for (Window& window : windows[in].windows) {
    window.padding =
        (geometry_.choice.im2col ? geometry_.chunk[in] : round_up(window.count, problem_.block_inputs())) -
        window.count;
  }
  if (operand.matrices.empty()) return windows;
  WindowAxis matrices{operand.extents[group]};
  for (const Window& window : windows[group].windows) {
    for (int64_t i = 0; i < window.count; ++i) {
      matrices.windows.push_back({window.tile, operand.matrices[window.begin + i], 1, i});
    }
  }
  windows[group] = matrices;
  return windows;
}

Windows Tiling::input(const AxisCounts& step, int64_t kernel_step) const {
  Windows windows = operand(problem_.loops.input, step);
  windows[out] = replicated(windows[out]);
  for (const Axis axis : {row, column}) {
    const Field& field = problem_.loops.kernel_part(axis, kernel_step);
    windows[axis].extent = field.input_extent;
    windows[axis].step = field.source_step;
    for (Window& window : windows[axis].windows) {
      window.begin = field.origin + window.begin * field.input_step * field.source_step;
      window.count = field.window(window.count);
    }
  }
  return windows;
}

Windows Tiling::weights(const AxisCounts& step, int64_t kernel_step) const {
  Windows windows = operand(problem_.loops.weights, step);
  for (const Axis axis : {batch, row, column}) {
    windows[axis] = replicated(windows[axis]);
    windows[axis].extent = problem_.loops.weights.extents[axis];
    const Field& part = problem_.loops.kernel_part(axis, kernel_step);
    for (Window& window : windows[axis].windows) window = {window.tile, part.kernel_begin, part.kernel};
  }
  return windows;
}

Windows Tiling::entries(const Source& source, const AxisCounts& step, int64_t kernel_step) const {
  Windows windows = source.is_weights ? weights(step, kernel_step) : input(step, kernel_step);
  for (const Axis axis : all_axes) {
    const Granule& granule = source.granules[axis];
    WindowAxis& along = windows[axis];
    if (granule.is_shared()) {
      std::erase_if(along.windows, [](const Window& window) { return window.local > 0; });
      along = replicated(along);
      continue;
    }
    along.extent = granule.of(along.extent);
    for (Window& window : along.windows) {
      const int64_t count = granule.of(window.count);
      window = {window.tile, granule.of(window.begin), count, window.local,
                granule.of(window.count + window.padding) - count};
    }
  }
  return windows;
}

Windows Tiling::work(const AxisCounts& step) const {
  Windows windows;
  for (const Axis axis : all_axes) windows[axis] = outputs(axis, step[axis]);
  return windows;
}

Windows Tiling::partials(const AxisCounts& step) const {
  Windows windows = work(step);
  windows[in] = {geometry_.parts(in)};
  for (int64_t part = 0; part < geometry_.parts(in); ++part) {
    windows[in].windows.push_back({part * tile_strides_[in], part});
  }
  return windows;
}

Windows Tiling::slices(const AxisCounts& step) const {
  Windows windows;
  for (const Axis axis : all_axes) windows[axis] = slices(axis, step[axis]);
  return windows;
}

Windows Tiling::bias(const AxisCounts& step) const {
  Windows windows = slices(step);
  for (const Axis axis : all_axes) {
    if (axis != group && axis != problem_.loops.bias_axis) windows[axis] = replicated(windows[axis]);
  }
  return windows;
}

Windows Tiling::multipliers(const AxisCounts& step) const {
  Windows windows = bias(step);
  for (const Axis axis : {group, problem_.loops.bias_axis}) {
    if (!has_channel_multipliers(problem_)) windows[axis] = replicated(windows[axis]);
  }
  windows[in] = {multiplier_rows, {{.count = multiplier_rows}}};
  return windows;
}

Windows Tiling::channel_scales(const AxisCounts& step) const {
  Windows windows = work(step);
  for (const Axis axis : {batch, row, column, in}) windows[axis] = replicated(windows[axis]);
  for (Window& window : windows[out].windows) {
    window.padding = round_up(window.count, problem_.block_outputs()) - window.count;
  }
  return windows;
}

Layout Tiling::result() const {
  if (problem_.stores_result()) {
    const AxisOrder& view = problem_.loops.result_view;
    Shape shape;
    for (const Axis axis : view) shape.push_back(problem_.loops.output_extent(axis));
    return dram_layout(shape, positions_in(view, problem_.stored_order()));
  }
  Windows windows;
  for (const Axis axis : all_axes) {
    std::vector<Window>& all = windows[axis].windows;
    windows[axis].extent = problem_.loops.output_extent(axis);
    for (int64_t step = 0; step < (axis == in ? 1 : geometry_.steps(axis)); ++step) {
      for (Window& window : slices(axis, step).windows) {
        window.local = step * geometry_.slice[axis];
        all.push_back(window);
      }
    }
    std::sort(all.begin(), all.end(), [](const Window& a, const Window& b) { return a.begin < b.begin; });
  }
  return layout_of(windows, problem_.loops.result_view, geometry_.result);
}

}  // namespace tilesim
