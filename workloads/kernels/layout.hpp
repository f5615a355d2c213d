// Where a tensor's elements lie on the tiles.
#pragma once

#include <cstdint>
#include <vector>

#include "isa/instructions.hpp"

namespace tilesim {

/// `count` indices from `begin` on, and what they add to an element's tile number and offset.
struct Span {
  int64_t begin = 0;
  int64_t count = 0;
  int64_t tile = 0;
  int64_t offset = 0;

  bool operator==(const Span&) const = default;
};

struct LayoutAxis {
  int64_t extent = 1;
  int64_t stride = 0;  ///< Between the offsets of a span's entries, in elements.
  int64_t step = 1;    ///< Between their indices.
  std::vector<Span> spans;

  bool operator==(const LayoutAxis&) const = default;
};

/// Lengthens the last span instead, if this one continues it.
void append_span(LayoutAxis& axis, const Span& span);

/// A grid of tiles over the tensor's axes: an element's tile and offset are sums with one term from each
/// axis. The axes may be those of any row-major reshaping of the tensor, such as channels split into groups.
///
/// A stored tensor has each index in exactly one span. What an operator asks for may repeat indices (halos,
/// copies on several tiles) and leave some out.
struct Layout {
  std::vector<LayoutAxis> axes;
  int64_t elements_per_tile = 1;
  bool zero_padded = false;  ///< Entries that hold no element are zero.
  bool in_dram = false;      ///< It is streamed from there, and takes no room on the tiles.

  bool operator==(const Layout&) const = default;
};

struct Split {
  int64_t parts;
  int64_t shard;
};

/// Each number of parts that gives a different share, most first.
std::vector<Split> splits_of(int64_t extent, int64_t grain, int64_t tiles);

/// Every buffer starts on a 64-bit boundary.
int64_t buffer_bytes(int64_t elements, const Format& format);

/// What each span adds to a tile's number, for tile_sums(). Terms may repeat.
std::vector<TileId> tile_offsets(const LayoutAxis& axis);
TileSet tiles_of(const Layout& layout);

/// The tensor in one piece, row-major, with the axes of `like`.
Layout whole_array(const Layout& like);

/// Each tile has a box of these shares. `memory_order` lists the axes from the outermost in a tile's memory
/// to the innermost.
Layout grid(const Shape& shape, const std::vector<size_t>& memory_order, const Shape& shards);

/// Those that spread the tensor evenly over at most `tiles` tiles. Outer axes are split first.
Shape even_shards(const Shape& shape, const std::vector<size_t>& memory_order, int64_t tiles);

inline Layout distribute(const Shape& shape, const std::vector<size_t>& memory_order, int64_t tiles) {
  return grid(shape, memory_order, even_shards(shape, memory_order, tiles));
}
Layout distribute_row_major(const Shape& shape, int64_t tiles);

/// A constant is not spread thinner than is useful, because each share is a message to all its readers.
int64_t tiles_for_constant(const TensorType& type, int64_t tiles);

}  // namespace tilesim
