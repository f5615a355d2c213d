// A placement, seen as the box of entries that a tile has.
#pragma once

#include <optional>

#include "workloads/kernels/view.hpp"

namespace tilesim {

/// All that any tile holds of the tensor, with the placement's axes.
View local_view(const Layout& layout, const Address& address, const Format& format);

/// The axes of a tensor of this shape, from the outermost in a tile's memory to the innermost.
std::vector<size_t> memory_order(const Layout& layout, const Shape& shape);

/// For each of the placement's axes, the axis of `shape` that it is a part of. None if one reaches over two.
std::optional<std::vector<size_t>> owning_axes(const Layout& layout, const Shape& shape);

/// An axis of extent 1, of which the tiles along this one each hold a copy.
LayoutAxis copies_along(const LayoutAxis& axis);

/// Gives the axes strides without gaps, in the order that they have.
void compact(Layout& layout);

/// What the tiles hold in `count` entries of an axis from `first` on, as a buffer of its own.
Layout part_of(Layout layout, size_t axis, int64_t first, int64_t count);

/// Numbers of tiles to try for a tensor, from all of them down. Few tiles send fewer messages.
std::vector<int64_t> tile_counts_for(const TensorType& type, int64_t tiles);

}  // namespace tilesim
