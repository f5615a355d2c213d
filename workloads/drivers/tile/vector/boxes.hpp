// These helpers treat each tile's shard of a layout as a box: a strided array of entries.
#pragma once

#include <optional>

#include "workloads/kernels/view.hpp"

namespace tilesim {

/// Returns the axes of `shape`, from the outermost in a tile's memory to the innermost.
std::vector<size_t> memory_order(const Layout& layout, const Shape& shape);

/// Returns the axis of `shape` that each layout axis is part of, or nothing if a layout axis spans two.
std::optional<std::vector<size_t>> owning_axes(const Layout& layout, const Shape& shape);

/// Splits each layout axis that spans two of `shape`, as far as its shards allow. No element moves.
Layout split_along(Layout layout, const Shape& shape);

/// Returns an axis of extent 1 that is replicated on every tile along `axis`.
LayoutAxis copies_along(const LayoutAxis& axis);

/// Returns the layout of a compact buffer for each shard's `count` entries from `first` on along `axis`.
Layout part_of(Layout layout, size_t axis, int64_t first, int64_t count);

/// Returns the tile counts to try for a tensor, from all tiles down. Fewer tiles send fewer messages.
std::vector<int64_t> tile_counts_for(const TensorType& type, int64_t tiles);

}  // namespace tilesim
