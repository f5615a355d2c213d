#include "isa/transfer.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

#include "support/arithmetic.hpp"
#include "support/parallel.hpp"

namespace tilesim {
namespace {

/// Walks a transfer's messages in order. Most steps change only one axis, and keep the loop counts.
class MessageWalk {
 public:
  MessageWalk(const TransferDescriptor& descriptor, int64_t index)
      : descriptor_(descriptor),
        message_{
            {0, descriptor.source_address.offset}, {0, descriptor.destination_address.offset}, LoopNest(0)} {
    for (size_t axis = descriptor.axes.size(); axis-- > 0;) {
      const std::vector<Piece>& pieces = descriptor.axes[axis].pieces;
      chosen_.at(axis) = &pieces[index % std::ssize(pieces)];
      index /= std::ssize(pieces);
      move(Piece(), *chosen_.at(axis));
    }
    set_loops();
  }

  const Message& message() const { return message_; }

  /// Copies the message, one step of its first axis at a time if indices move the source.
  void copy(const Memories& from, const Memories& to) const {
    const Indexing& indexing = descriptor_.indexing;
    if (!indexing.is_used()) {
      return message_.loops.copy(from.at(message_.source), to.at(message_.destination));
    }
    const TransferAxis& axis = descriptor_.axes.front();
    const std::byte* indices = to.at({message_.destination.tile, indexing.indices.offset});
    for (int64_t step = 0; step < chosen_.front()->count; ++step) {
      int32_t index = 0;
      std::memcpy(&index, indices + step * sizeof index, sizeof index);
      const int64_t entry = std::clamp<int64_t>(index, 0, indexing.entries - 1);
      message_.loops.copy(from.at(message_.source) + step * axis.source_stride + entry * indexing.entry_bytes,
                          to.at(message_.destination) + step * axis.destination_stride);
    }
  }

  void advance() {
    bool counts_change = false;
    for (size_t axis = descriptor_.axes.size(); axis-- > 0;) {
      const std::vector<Piece>& pieces = descriptor_.axes[axis].pieces;
      const Piece& old = *chosen_[axis];
      const bool carries = &old == &pieces.back();
      chosen_[axis] = carries ? pieces.data() : &old + 1;
      move(old, *chosen_[axis]);
      counts_change = counts_change || old.count != chosen_[axis]->count;
      if (!carries) break;
    }
    if (counts_change) set_loops();
  }

 private:
  void move(const Piece& from, const Piece& to) {
    message_.source.tile += to.source.tile - from.source.tile;
    message_.source.offset += to.source.offset - from.source.offset;
    message_.destination.tile += to.destination.tile - from.destination.tile;
    message_.destination.offset += to.destination.offset - from.destination.offset;
  }

  void set_loops() {
    message_.loops.reset(descriptor_.element_bytes);
    const size_t first = descriptor_.indexing.is_used() ? 1 : 0;
    for (size_t axis = descriptor_.axes.size(); axis-- > first;) {
      message_.loops.wrap(chosen_[axis]->count, descriptor_.axes[axis].source_stride,
                          descriptor_.axes[axis].destination_stride);
    }
  }

  const TransferDescriptor& descriptor_;
  std::array<const Piece*, highest_operand_rank> chosen_{};
  Message message_;
};

}  // namespace

int64_t message_count(const TransferDescriptor& descriptor) {
  int64_t count = 1;
  for (const TransferAxis& axis : descriptor.axes) count = checked_multiply(count, std::ssize(axis.pieces));
  return count;
}

Message message_at(const TransferDescriptor& descriptor, int64_t index) {
  return MessageWalk(descriptor, index).message();
}

void shift_tiles(TransferDescriptor& descriptor, Side side, int64_t distance) {
  for (Piece& piece : descriptor.axes.front().pieces) {
    (side == Side::source ? piece.source : piece.destination).tile += distance;
  }
}

int64_t delivered_bytes(const TransferDescriptor& descriptor) {
  int64_t bytes = descriptor.element_bytes;
  for (const TransferAxis& axis : descriptor.axes) {
    int64_t steps = 0;
    for (const Piece& piece : axis.pieces) steps = checked_add(steps, piece.count);
    bytes = checked_multiply(bytes, steps);
  }
  return bytes;
}

Reach reach_of(const TransferDescriptor& descriptor, Side side) {
  const int64_t address =
      side == Side::source ? descriptor.source_address.offset : descriptor.destination_address.offset;
  Reach reach{0, 0, {0, address}, {0, address + descriptor.element_bytes}};
  for (const TransferAxis& axis : descriptor.axes) {
    int64_t first_tile = std::numeric_limits<int64_t>::max();
    int64_t last_tile = 0;
    Place lowest{0, std::numeric_limits<int64_t>::max()};
    Place highest{0, std::numeric_limits<int64_t>::min()};
    for (const Piece& piece : axis.pieces) {
      const Place& first = place_on(side, piece);
      const int64_t last =
          checked_add(first.offset, checked_multiply(piece.count - 1, stride_on(side, axis)));
      first_tile = std::min(first_tile, first.tile);
      last_tile = std::max(last_tile, first.tile);
      if (std::min(first.offset, last) < lowest.offset) lowest = {first.tile, std::min(first.offset, last)};
      if (std::max(first.offset, last) > highest.offset) highest = {first.tile, std::max(first.offset, last)};
    }
    reach.first_tile += first_tile;
    reach.last_tile += last_tile;
    reach.lowest = {reach.lowest.tile + lowest.tile, checked_add(reach.lowest.offset, lowest.offset)};
    reach.highest = {reach.highest.tile + highest.tile, checked_add(reach.highest.offset, highest.offset)};
  }
  if (const Indexing& indexing = descriptor.indexing; side == Side::source && indexing.is_used()) {
    reach.highest.offset =
        checked_add(reach.highest.offset, checked_multiply(indexing.entries - 1, indexing.entry_bytes));
  }
  return reach;
}

std::vector<TileId> tile_sums(std::vector<std::vector<TileId>> offsets) {
  size_t count = 1;
  for (std::vector<TileId>& list : offsets) {
    if (!std::is_sorted(list.begin(), list.end())) std::sort(list.begin(), list.end());
    list.erase(std::unique(list.begin(), list.end()), list.end());
    count *= list.size();
  }
  if (count == 0) return {};
  // With the list that reaches furthest outermost, the sums of a grid come out sorted.
  std::sort(offsets.begin(), offsets.end());
  std::vector<TileId> sums(count);
  size_t filled = 1;
  for (const std::vector<TileId>& list : offsets) {
    for (size_t index = list.size(); index-- > 0;) {
      std::transform(sums.begin(), sums.begin() + filled, sums.begin() + index * filled,
                     [offset = list[index]](TileId sum) { return sum + offset; });
    }
    filled *= list.size();
  }
  if (!std::is_sorted(sums.begin(), sums.end())) std::sort(sums.begin(), sums.end());
  return sums;
}

std::vector<TileId> tiles_of(const TransferDescriptor& descriptor, Side side) {
  std::vector<std::vector<TileId>> offsets;
  for (const TransferAxis& axis : descriptor.axes) {
    std::vector<TileId>& tiles = offsets.emplace_back();
    for (const Piece& piece : axis.pieces) tiles.push_back(static_cast<TileId>(place_on(side, piece).tile));
  }
  return tile_sums(std::move(offsets));
}

void deliver(const TransferDescriptor& descriptor, const Memories& from, const Memories& to) {
  parallel_for(message_count(descriptor), [&](int64_t first, int64_t last) {
    if (first == last) return;
    MessageWalk walk(descriptor, first);
    for (int64_t index = first; index < last; ++index, walk.advance()) walk.copy(from, to);
  });
}

}  // namespace tilesim
