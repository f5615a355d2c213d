#include "workloads/kernels/layout.hpp"

#include <algorithm>
#include <limits>

#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

/// Finds the shard size along each axis that leaves the fewest elements on a tile.
class ShardSearch {
 public:
  ShardSearch(Shape extents, int64_t tiles)
      : extents_(std::move(extents)), shards_(extents_), best_(extents_) {
    try_axis(0, tiles, 1, element_count(extents_));
  }

  const Shape& shards() const { return best_; }

 private:
  /// Splitting an inner axis shortens the runs of every later transfer, so the split must be clearly better.
  bool beats_best(int64_t elements) const { return static_cast<double>(elements) < 0.95 * best_elements_; }

  void try_axis(size_t axis, int64_t tiles, int64_t outer_shard, int64_t inner_elements) {
    if (!beats_best(outer_shard * ceil_div(inner_elements, tiles))) return;
    if (axis == extents_.size()) {
      best_ = shards_;
      best_elements_ = static_cast<double>(outer_shard);
      return;
    }
    constexpr int64_t shortest_run = 8;
    const int64_t extent = extents_[axis];
    const bool is_innermost = inner_elements == extent;
    for (const Split& split : splits_of(extent, is_innermost ? shortest_run : 1, tiles)) {
      shards_[axis] = std::min(extent, split.shard);
      try_axis(axis + 1, tiles / split.parts, outer_shard * shards_[axis], inner_elements / extent);
      if (is_innermost) break;
    }
  }

  Shape extents_;
  Shape shards_;
  Shape best_;
  double best_elements_ = std::numeric_limits<double>::infinity();
};

}  // namespace

LayoutAxis in_shards(int64_t extent, int64_t shard, int64_t tile_stride) {
  LayoutAxis axis{extent, 1};
  for (int64_t begin = 0; begin < extent; begin += shard) {
    axis.spans.push_back({begin, std::min(shard, extent - begin), begin / shard * tile_stride});
  }
  return axis;
}

void append_span(LayoutAxis& axis, const Span& span) {
  if (!axis.spans.empty()) {
    Span& last = axis.spans.back();
    if (span.tile == last.tile && span.begin == last.begin + last.count * axis.step &&
        span.offset == last.offset + last.count * axis.stride) {
      last.count += span.count;
      return;
    }
  }
  axis.spans.push_back(span);
}

std::vector<Split> splits_of(int64_t extent, int64_t grain, int64_t tiles) {
  std::vector<Split> splits;
  for (int64_t parts = std::min(extent, tiles); parts > 0; --parts) {
    const int64_t shard = round_up(ceil_div(extent, parts), grain);
    parts = ceil_div(extent, shard);
    splits.push_back({parts, shard});
  }
  return splits;
}

int64_t buffer_bytes(int64_t elements, const Format& format) {
  return round_up(elements * format.bytes(), 8);
}

std::vector<TileId> tile_offsets(const LayoutAxis& axis) {
  std::vector<TileId> offsets;
  for (const Span& span : axis.spans) offsets.push_back(static_cast<TileId>(span.tile));
  return offsets;
}

TileSet tiles_of(const Layout& layout) {
  std::vector<std::vector<TileId>> offsets;
  for (const LayoutAxis& axis : layout.axes) offsets.push_back(tile_offsets(axis));
  return tile_sums(std::move(offsets));
}

int64_t tile_span_of(const Layout& layout) {
  int64_t last_tile = 0;
  for (const LayoutAxis& axis : layout.axes) {
    int64_t last = 0;
    for (const Span& span : axis.spans) last = std::max(last, span.tile);
    last_tile += last;
  }
  return last_tile + 1;
}

Layout dram_layout(const Shape& shape, const std::vector<size_t>& memory_order) {
  Layout layout = grid(shape, memory_order, shape);
  layout.in_dram = true;
  return layout;
}

Layout row_major_in_dram(const Shape& shape) { return dram_layout(shape, first_axes(shape.size())); }

Shape extents_of(const Layout& layout) {
  Shape shape;
  for (const LayoutAxis& axis : layout.axes) shape.push_back(axis.extent);
  return shape;
}

Layout grid(const Shape& shape, const std::vector<size_t>& memory_order, const Shape& shards) {
  Layout layout{std::vector<LayoutAxis>(shape.size())};
  int64_t tile_stride = 1;
  for (auto index = memory_order.rbegin(); index != memory_order.rend(); ++index) {
    const int64_t shard = shards[*index];
    LayoutAxis& axis = layout.axes[*index];
    axis = in_shards(shape[*index], shard, tile_stride);
    axis.stride = layout.elements_per_tile;
    layout.elements_per_tile *= shard;
    tile_stride *= std::ssize(axis.spans);
  }
  return layout;
}

Shape even_shards(const Shape& shape, const std::vector<size_t>& memory_order, int64_t tiles) {
  return permuted(ShardSearch(permuted(shape, memory_order), tiles).shards(), inverse_order(memory_order));
}

Layout distribute_row_major(const Shape& shape, int64_t tiles) {
  return distribute(shape, first_axes(shape.size()), tiles);
}

int64_t tiles_for_constant(const TensorType& type, int64_t tiles) {
  constexpr int64_t smallest_shard_bytes = 512;
  return std::clamp<int64_t>(type.bytes() / smallest_shard_bytes, 1, tiles);
}

}  // namespace tilesim
