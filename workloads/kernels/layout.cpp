#include "workloads/kernels/layout.hpp"

#include <algorithm>
#include <limits>

#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

/// Finds the share of each axis that leaves the fewest elements on a tile.
class ShareSearch {
 public:
  ShareSearch(Shape extents, int64_t tiles)
      : extents_(std::move(extents)), shares_(extents_), best_(extents_) {
    try_axis(0, tiles, 1, element_count(extents_));
  }

  const Shape& shares() const { return best_; }

 private:
  /// Splitting an inner axis shortens the runs of every later transfer, so it has to be clearly better.
  bool beats_best(int64_t elements) const { return static_cast<double>(elements) < 0.95 * best_elements_; }

  void try_axis(size_t axis, int64_t tiles, int64_t outer_share, int64_t inner_elements) {
    if (!beats_best(outer_share * ceil_div(inner_elements, tiles))) return;
    if (axis == extents_.size()) {
      best_ = shares_;
      best_elements_ = static_cast<double>(outer_share);
      return;
    }
    constexpr int64_t shortest_run = 8;
    const int64_t extent = extents_[axis];
    const int64_t grain = inner_elements == extent ? shortest_run : 1;
    for (int64_t parts = std::min(extent, tiles); parts > 0; --parts) {
      shares_[axis] = std::min(extent, round_up(ceil_div(extent, parts), grain));
      parts = ceil_div(extent, shares_[axis]);
      try_axis(axis + 1, tiles / parts, outer_share * shares_[axis], inner_elements / extent);
      if (inner_elements == extent) break;
    }
  }

  Shape extents_;
  Shape shares_;
  Shape best_;
  double best_elements_ = std::numeric_limits<double>::infinity();
};

}  // namespace

void append_span(PlacementAxis& axis, const Span& span) {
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
    const int64_t share = round_up(ceil_div(extent, parts), grain);
    parts = ceil_div(extent, share);
    splits.push_back({parts, share});
  }
  return splits;
}

int64_t buffer_bytes(int64_t elements, const Format& format) {
  return round_up(elements * format.bytes(), 8);
}

std::vector<TileId> tile_terms(const PlacementAxis& axis) {
  std::vector<TileId> terms;
  for (const Span& span : axis.spans) terms.push_back(static_cast<TileId>(span.tile));
  return terms;
}

TileSet tiles_of(const Placement& placement) {
  std::vector<std::vector<TileId>> terms;
  for (const PlacementAxis& axis : placement.axes) terms.push_back(tile_terms(axis));
  return tile_sums(std::move(terms));
}

Placement whole_array(const Placement& like) {
  Shape shape;
  for (const PlacementAxis& axis : like.axes) shape.push_back(axis.extent);
  return spread_row_major(shape, 1);
}

Placement grid(const Shape& shape, const std::vector<size_t>& memory_order, const Shape& shares) {
  Placement placement{std::vector<PlacementAxis>(shape.size())};
  int64_t tile_stride = 1;
  for (auto index = memory_order.rbegin(); index != memory_order.rend(); ++index) {
    const int64_t share = shares[*index];
    PlacementAxis& axis = placement.axes[*index];
    axis = {shape[*index], placement.elements_per_tile};
    for (int64_t begin = 0; begin < axis.extent; begin += share) {
      axis.spans.push_back(
          {begin, std::min(share, axis.extent - begin), std::ssize(axis.spans) * tile_stride});
    }
    placement.elements_per_tile *= share;
    tile_stride *= std::ssize(axis.spans);
  }
  return placement;
}

Shape even_shares(const Shape& shape, const std::vector<size_t>& memory_order, int64_t tiles) {
  return permuted(ShareSearch(permuted(shape, memory_order), tiles).shares(), inverse_order(memory_order));
}

Placement spread_row_major(const Shape& shape, int64_t tiles) {
  return spread(shape, first_axes(shape.size()), tiles);
}

int64_t tiles_for_constant(const TensorType& type, int64_t tiles) {
  constexpr int64_t smallest_share_bytes = 512;
  return std::clamp<int64_t>(type.bytes() / smallest_share_bytes, 1, tiles);
}

}  // namespace tilesim
