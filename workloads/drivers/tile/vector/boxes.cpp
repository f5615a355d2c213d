#include "workloads/drivers/tile/vector/boxes.hpp"

#include <algorithm>
#include <utility>

namespace tilesim {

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
