// Gives a draft's buffers their places in SRAM. The constants are at the bottom, and the arena is above them.
#pragma once

#include "workloads/compiler/tiles/draft.hpp"

namespace tilesim {

/// A constant takes room only on the tiles that hold it, so constants on different tiles share addresses.
struct ConstantMap {
  // The index of the next two is a ValueId.
  std::vector<int64_t> addresses;
  std::vector<int64_t> first_tiles;
  std::vector<bool> is_movable;  ///< Only transfers read the constant, so it may start on any tile.
  int64_t bytes = 0;             ///< The fullest tile holds this much.
};

ConstantMap place_constants(const TileGraph& graph, const Draft& draft);

/// A prefetch is one of a kernel's leading loads, which an earlier operator starts.
struct Prefetch {
  int64_t time;  ///< The operator that needs the load runs at this time.
  size_t load;
};

/// The offsets count from the start of the arena.
struct ArenaMap {
  std::vector<int64_t> offsets;                   ///< The index is a ValueId.
  std::vector<std::vector<Address>> scratch;      ///< The index is a time.
  std::vector<std::vector<Prefetch>> prefetches;  ///< The index is the time of the operator that starts them.
  int64_t bytes = 0;
};

/// Prefetches as much as `room_bytes` allows. Even without any, the arena may be larger than that.
ArenaMap place_arena(const TileGraph& graph, const Draft& draft, int64_t room_bytes);

}  // namespace tilesim
