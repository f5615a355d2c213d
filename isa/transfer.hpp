// The descriptor of a transfer: many strided messages between tiles, written axis by axis.
#pragma once

#include <cstdint>
#include <vector>

#include "isa/strided.hpp"

namespace tilesim {

using TileId = int32_t;

/// A tile number and a byte address, or one axis's share of both.
struct Place {
  int64_t tile = 0;
  int64_t offset = 0;

  auto operator<=>(const Place&) const = default;
};

/// `count` steps along one axis. Pieces of an axis with equal source and count are sent once, as a multicast.
struct Piece {
  Place source;
  Place destination;
  int64_t count = 1;
};

struct TransferAxis {
  int64_t source_stride = 0;
  int64_t destination_stride = 0;
  std::vector<Piece> pieces;
};

/// Each choice of one piece from every axis is a message, whose tiles and offsets are the sums of the
/// pieces'. A few hundred pieces so describe millions of messages. DRAM counts as tile 0.
struct TransferDescriptor {
  Address source_address;
  Address destination_address;
  int64_t element_bytes = 1;
  std::vector<TransferAxis> axes;  ///< Outermost first.
};

enum class Side { source, destination };

inline const Place& place_on(Side side, const Piece& piece) {
  return side == Side::source ? piece.source : piece.destination;
}

inline int64_t stride_on(Side side, const TransferAxis& axis) {
  return side == Side::source ? axis.source_stride : axis.destination_stride;
}

struct Message {
  Place source;
  Place destination;
  LoopNest loops;
};

int64_t message_count(const TransferDescriptor& descriptor);
Message message_at(const TransferDescriptor& descriptor, int64_t index);

/// The bytes that arrive, counting each receiver of a multicast.
int64_t delivered_bytes(const TransferDescriptor& descriptor);

/// The extremes of one side over all messages.
struct Reach {
  int64_t last_tile = 0;
  Place lowest;   ///< The lowest byte touched, and a tile where it is.
  Place highest;  ///< One past the highest.

  ByteRange bytes() const { return {lowest.offset, highest.offset}; }
};

Reach reach_of(const TransferDescriptor& descriptor, Side side);

/// Ascending. A tile appears once for each way in which the axes' tile numbers add up to it.
std::vector<TileId> tiles_of(const TransferDescriptor& descriptor, Side side);

/// Every sum of one term from each list, ascending. A term that a list repeats counts once.
std::vector<TileId> tile_sums(std::vector<std::vector<TileId>> offsets);

/// The memories on one side of a movement: tile t's starts at data + t * tile_bytes.
struct Memories {
  std::byte* data = nullptr;
  int64_t tile_bytes = 0;

  std::byte* at(const Place& place) const { return data + place.tile * tile_bytes + place.offset; }
};

/// Copies the messages on all host threads. No two may touch a byte that one of them writes.
void deliver(const TransferDescriptor& descriptor, const Memories& from, const Memories& to);

}  // namespace tilesim
