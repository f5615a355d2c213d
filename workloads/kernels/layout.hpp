// Describes layouts, which say on which tile and at which offset each element of a tensor is stored.
#pragma once

#include <cstdint>
#include <vector>

#include "isa/instructions.hpp"

namespace tilesim {

/// A span covers `count` indices from `begin`. It adds `tile` and `offset` to its elements' tile and offset.
struct Span {
  int64_t begin = 0;
  int64_t count = 0;
  int64_t tile = 0;
  int64_t offset = 0;

  bool operator==(const Span&) const = default;
};

struct LayoutAxis {
  int64_t extent = 1;
  int64_t stride = 0;  ///< Consecutive entries of a span are this many elements apart in memory.
  int64_t step = 1;    ///< Consecutive entries of a span are this many indices apart in the tensor.
  std::vector<Span> spans;

  bool operator==(const LayoutAxis&) const = default;
};

/// Returns an axis that is not divided among tiles.
inline LayoutAxis whole_axis(int64_t extent, int64_t stride = 1) {
  return {extent, stride, 1, {{0, extent}}};
}

/// Returns an axis that is cut into shards, whose tiles are `tile_stride` apart.
LayoutAxis in_shards(int64_t extent, int64_t shard, int64_t tile_stride);

/// Appends the span, or lengthens the last span if the new one continues it.
void append_span(LayoutAxis& axis, const Span& span);

/// A layout is a grid of tiles over a tensor's axes: an element's tile and offset are sums with one term from
/// each axis. The axes may be those of any row-major reshaping, such as channels split into groups.
///
/// A stored tensor has each index in exactly one span. A layout that an operator asks for may repeat indices
/// (halos, or copies on several tiles) and leave some out.
struct Layout {
  std::vector<LayoutAxis> axes;
  int64_t elements_per_tile = 1;
  bool zero_padded = false;  ///< Entries that hold no element are zero.
  bool in_dram = false;      ///< The tensor lies in DRAM in one piece, and takes no room on the tiles.

  bool operator==(const Layout&) const = default;
};

struct Split {
  int64_t parts;
  int64_t shard;
};

/// Lists the splits of an axis that differ in shard size, most parts first. Shards are multiples of `grain`.
std::vector<Split> splits_of(int64_t extent, int64_t grain, int64_t tiles);

/// Returns a buffer's size, rounded up so that every buffer starts on a 64-bit boundary.
int64_t buffer_bytes(int64_t elements, const Format& format);

/// Returns what each span adds to a tile's number, for tile_sums(). The list may have duplicates.
std::vector<TileId> tile_offsets(const LayoutAxis& axis);
TileSet tiles_of(const Layout& layout);
/// Returns one past the last tile that holds a part of the tensor.
int64_t tile_span_of(const Layout& layout);

/// Returns the layout of a tensor in DRAM. `memory_order` lists the axes from the outermost to the innermost.
Layout dram_layout(const Shape& shape, const std::vector<size_t>& memory_order);
Layout row_major_in_dram(const Shape& shape);
/// Returns the extents of the layout's axes.
Shape extents_of(const Layout& layout);

/// Returns the layout in which each tile holds a box with the extents `shards`. `memory_order` lists the axes
/// from the outermost in a tile's memory to the innermost.
Layout grid(const Shape& shape, const std::vector<size_t>& memory_order, const Shape& shards);

/// Returns shard sizes that distribute the tensor evenly over at most `tiles` tiles, outer axes first.
Shape even_shards(const Shape& shape, const std::vector<size_t>& memory_order, int64_t tiles);

inline Layout distribute(const Shape& shape, const std::vector<size_t>& memory_order, int64_t tiles) {
  return grid(shape, memory_order, even_shards(shape, memory_order, tiles));
}
Layout distribute_row_major(const Shape& shape, int64_t tiles);

/// Returns how many tiles should hold a constant. Each shard is a message to all readers, so none is tiny.
int64_t tiles_for_constant(const TensorType& type, int64_t tiles);

}  // namespace tilesim
