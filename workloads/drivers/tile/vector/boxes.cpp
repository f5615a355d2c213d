#include "workloads/drivers/tile/vector/boxes.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace tilesim {
namespace {

/// Splits an axis into rows of `length` indices. Each span must have whole rows, or else each row must lie on
/// its tiles as the first does.
std::optional<std::array<LayoutAxis, 2>> in_rows(const LayoutAxis& axis, int64_t length) {
  LayoutAxis outer{axis.extent / length, axis.stride * length};
  LayoutAxis inner{length, axis.stride};
  const auto has_whole_rows = [&](const Span& span) {
    return span.begin % length == 0 && span.count % length == 0 && span.offset % outer.stride == 0;
  };
  if (std::all_of(axis.spans.begin(), axis.spans.end(), has_whole_rows)) {
    for (const Span& span : axis.spans) {
      outer.spans.push_back({span.begin / length, span.count / length, span.tile, span.offset});
    }
    inner.spans = {{0, length}};
    return std::array{outer, inner};
  }
  const int64_t per_row = std::ssize(axis.spans) / outer.extent;
  if (per_row * outer.extent != std::ssize(axis.spans)) return std::nullopt;
  inner.spans.assign(axis.spans.begin(), axis.spans.begin() + per_row);
  for (int64_t index = 0; index < std::ssize(axis.spans); ++index) {
    const int64_t row = index / per_row;
    const int64_t tile = axis.spans[row * per_row].tile - axis.spans.front().tile;
    const Span& like = inner.spans[index % per_row];
    const Span expected{row * length + like.begin, like.count, tile + like.tile, like.offset};
    if (axis.spans[index] != expected || tile < 0 || like.begin + like.count > length) return std::nullopt;
    if (index % per_row == 0) outer.spans.push_back({row, 1, tile});
  }
  outer.stride = axis.stride * entries_of(inner);
  return std::array{outer, inner};
}

}  // namespace

Layout split_along(Layout layout, const Shape& shape) {
  for (const int64_t boundary : row_major_strides(shape)) {
    int64_t below = element_count(shape);
    for (auto axis = layout.axes.begin(); axis != layout.axes.end(); ++axis) {
      const int64_t above = std::exchange(below, below / axis->extent);
      if (boundary <= below || boundary >= above || boundary % below != 0 || above % boundary != 0) continue;
      if (const auto both = in_rows(*axis, boundary / below)) {
        layout.axes.insert(layout.axes.erase(axis), both->begin(), both->end());
      }
      break;
    }
  }
  return layout;
}

std::vector<size_t> memory_order(const Layout& layout, const Shape& shape) {
  View view{nullptr, Shape(shape.size(), 1), {0, Shape(shape.size(), layout.elements_per_tile)}};
  auto held = layout.axes.rbegin();
  int64_t held_step = 1;
  int64_t step = 1;
  for (size_t axis = shape.size(); axis-- > 0; step *= shape[axis]) {
    if (shape[axis] == 1) continue;
    while (held_step * held->extent <= step) held_step *= (held++)->extent;
    const int64_t entries = entries_of(*held);
    view.shape[axis] = ceil_div(entries, step / held_step);
    view.at.strides[axis] = held->stride * std::min(step / held_step, entries);
  }
  return view.memory_order();
}

std::optional<std::vector<size_t>> owning_axes(const Layout& layout, const Shape& shape) {
  std::vector<size_t> owners;
  size_t owner = 0;
  int64_t left = shape.front();
  for (const LayoutAxis& axis : layout.axes) {
    while (left == 1 && axis.extent > 1) left = shape[++owner];
    if (left % axis.extent != 0) return std::nullopt;
    left /= axis.extent;
    owners.push_back(owner);
  }
  return owners;
}

LayoutAxis copies_along(const LayoutAxis& axis) {
  LayoutAxis copies{1, axis.stride};
  for (const TileId offset : tile_sums({tile_offsets(axis)})) copies.spans.push_back({0, 1, offset});
  return copies;
}

Layout part_of(Layout layout, size_t axis, int64_t first, int64_t count) {
  LayoutAxis& along = layout.axes[axis];
  for (const Span& span : std::exchange(along.spans, {})) {
    const int64_t entry = span.offset / along.stride;
    const int64_t begin = std::max(entry, first);
    const int64_t end = std::min(entry + span.count, first + count);
    if (begin < end) {
      along.spans.push_back(
          {span.begin + begin - entry, end - begin, span.tile, (begin - first) * along.stride});
    }
  }
  compact(layout);
  return layout;
}

std::vector<int64_t> tile_counts_for(const TensorType& type, int64_t tiles) {
  constexpr int64_t largest_useful_shard_bytes = 1024;
  std::vector<int64_t> counts{tiles};
  while (counts.back() >= 4 && type.bytes() / (counts.back() / 4) <= largest_useful_shard_bytes) {
    counts.push_back(counts.back() / 4);
  }
  return counts;
}

}  // namespace tilesim
