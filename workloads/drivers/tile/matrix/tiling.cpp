#include "workloads/drivers/tile/matrix/tiling.hpp"

#include <algorithm>

#include "support/arithmetic.hpp"

namespace tilesim {

using enum Axis;

Tiling::Tiling(const Job& job, const Geometry& geometry)
    : job_(job),
      geometry_(geometry),
      tile_strides_(dense_box(geometry.choice.parallel, all_axes).strides),
      slice_tile_strides_(dense_box(geometry.slices, all_axes).strides) {
  // Slices go to the tiles that share the chunk's input channels.
  for (int64_t& stride : slice_tile_strides_.items) stride *= tile_strides_[in];
}

WindowAxis Tiling::chunks(Axis axis, int64_t step) const {
  WindowAxis result{job_.problem.extents[axis]};
  for (int64_t part = 0; part < geometry_.parts(axis); ++part) {
    const int64_t share_begin = part * geometry_.share[axis];
    const int64_t begin = share_begin + step * geometry_.chunk[axis];
    const int64_t end =
        std::min({begin + geometry_.chunk[axis], share_begin + geometry_.share[axis], result.extent});
    if (begin < end) result.windows.push_back({part * tile_strides_[axis], begin, end - begin});
  }
  return result;
}

WindowAxis Tiling::outputs(Axis axis, int64_t step) const {
  WindowAxis result = chunks(axis, step);
  if (axis == in) return result;
  const int64_t output_step = job_.problem.field(axis).output_step;
  result.extent = job_.problem.output_extent(axis);
  for (Window& window : result.windows) {
    window.begin *= output_step;
    window.count = std::min(window.count * output_step, result.extent - window.begin);
  }
  return result;
}

WindowAxis Tiling::slices(Axis axis, int64_t step) const {
  if (axis == in) return {1, {Window()}};
  const int64_t size = geometry_.slice[axis];
  WindowAxis result{job_.problem.output_extent(axis)};
  for (const Window& chunk : outputs(axis, step).windows) {
    for (int64_t index = 0; index * size < chunk.count; ++index) {
      result.windows.push_back({chunk.tile + index * slice_tile_strides_[axis], chunk.begin + index * size,
                                std::min(size, chunk.count - index * size)});
    }
  }
  return result;
}

/// The chunks, with input channels padded to what the matrix unit reads and groups broadcast.
Windows Tiling::factor(const Factor& factor, const AxisCounts& step) const {
  Windows windows;
  for (const Axis axis : all_axes) windows[axis] = chunks(axis, step[axis]);
  for (Window& window : windows[in].windows) {
    window.padding =
        (geometry_.choice.pack_kernel ? geometry_.chunk[in] : round_up(window.count, job_.block_inputs())) -
        window.count;
  }
  if (factor.matrices.empty()) return windows;
  WindowAxis matrices{factor.extents[group]};
  for (const Window& window : windows[group].windows) {
    for (int64_t i = 0; i < window.count; ++i) {
      matrices.windows.push_back({window.tile, factor.matrices[window.begin + i], 1, i});
    }
  }
  windows[group] = matrices;
  return windows;
}

Windows Tiling::input(const AxisCounts& step, int64_t kernel_step) const {
  Windows windows = factor(job_.problem.input, step);
  windows[out] = replicated(windows[out]);
  for (const Axis axis : {row, column}) {
    const Field& field = job_.problem.kernel_part(axis, kernel_step);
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
  Windows windows = factor(job_.problem.weights, step);
  for (const Axis axis : {batch, row, column}) {
    windows[axis] = replicated(windows[axis]);
    windows[axis].extent = job_.problem.weights.extents[axis];
    const Field& part = job_.problem.kernel_part(axis, kernel_step);
    for (Window& window : windows[axis].windows) window = {window.tile, part.kernel_begin, part.kernel};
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
    if (axis != group && axis != job_.problem.bias_axis) windows[axis] = replicated(windows[axis]);
  }
  return windows;
}

Windows Tiling::channel_scales(const AxisCounts& step) const {
  Windows windows = work(step);
  for (const Axis axis : {batch, row, column, in}) windows[axis] = replicated(windows[axis]);
  for (Window& window : windows[out].windows) {
    window.padding = round_up(window.count, job_.block_outputs()) - window.count;
  }
  return windows;
}

Placement Tiling::result() const {
  Windows windows;
  for (const Axis axis : all_axes) {
    std::vector<Window>& all = windows[axis].windows;
    windows[axis].extent = job_.problem.output_extent(axis);
    for (int64_t step = 0; step < (axis == in ? 1 : geometry_.steps(axis)); ++step) {
      for (Window& window : slices(axis, step).windows) {
        window.local = step * geometry_.slice[axis];
        all.push_back(window);
      }
    }
    std::sort(all.begin(), all.end(), [](const Window& a, const Window& b) { return a.begin < b.begin; });
  }
  return placement_of(windows, job_.problem.result_view, geometry_.result);
}

}  // namespace tilesim
