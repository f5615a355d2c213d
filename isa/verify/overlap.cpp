#include "isa/verify/overlap.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <map>

namespace tilesim {
namespace {

/// Holds the least and the greatest distance between any two of the offsets that one axis adds.
struct Spacing {
  int64_t closest;
  int64_t furthest;
};

/// Returns true if each axis steps over all that the finer axes cover, as the digits of a number do.
bool nests(std::vector<Spacing> axes, int64_t item_bytes) {
  std::erase_if(axes, [](const Spacing& axis) { return axis.furthest == 0 && axis.closest != 0; });
  std::sort(axes.begin(), axes.end(),
            [](const Spacing& a, const Spacing& b) { return a.closest < b.closest; });
  int64_t covered = item_bytes;
  for (const Spacing& axis : axes) {
    if (axis.closest < covered) return false;
    covered += axis.furthest;
  }
  return true;
}

constexpr Spacing single_offset{std::numeric_limits<int64_t>::max(), 0};

/// Returns the worst spacing over the destination tiles of one axis.
Spacing spacing_of(const TransferAxis& axis) {
  if (axis.destination_stride < 0) return {0, 0};
  std::vector<Piece> pieces = axis.pieces;
  std::sort(pieces.begin(), pieces.end(),
            [](const Piece& a, const Piece& b) { return a.destination < b.destination; });
  Spacing spacing = single_offset;
  Place first{-1, 0};
  int64_t last = 0;
  for (const Piece& piece : pieces) {
    if (piece.destination.tile == first.tile) {
      spacing.closest = std::min(spacing.closest, piece.destination.offset - last);
    } else {
      first = piece.destination;
    }
    if (piece.count > 1) spacing.closest = std::min(spacing.closest, axis.destination_stride);
    last = piece.destination.offset + (piece.count - 1) * axis.destination_stride;
    spacing.furthest = std::max(spacing.furthest, last - first.offset);
  }
  return spacing;
}

bool provably_distinct(const TransferDescriptor& descriptor) {
  std::vector<Spacing> axes;
  axes.reserve(descriptor.axes.size());
  for (const TransferAxis& axis : descriptor.axes) axes.push_back(spacing_of(axis));
  if (!nests(axes, descriptor.element_bytes)) return false;
  const std::vector<TileId> tiles = tiles_of(descriptor, Side::destination);
  return std::adjacent_find(tiles.begin(), tiles.end()) == tiles.end();
}

/// Tracks the bytes written so far, with one bit for each, in pages.
class WrittenBytes {
 public:
  /// Marks the runs of a write, or only tests those of a read. Returns the first byte that is marked already.
  std::optional<Place> touch(const Message& message, Side side) {
    const int64_t tile = side == Side::source ? message.source.tile : message.destination.tile;
    Place at{tile, 0};
    const bool clear = message.loops.all_runs(
        message.source.offset, message.destination.offset, [&](int64_t from, int64_t to) {
          at.offset = side == Side::source ? from : to;
          return touch_run(at, at.offset + message.loops.run_bytes(), side == Side::destination);
        });
    return clear ? std::nullopt : std::optional(at);
  }

 private:
  static constexpr int64_t page_bytes = 1 << 12;
  static constexpr int64_t word_bits = 64;
  using Page = std::array<uint64_t, page_bytes / word_bits>;

  /// Stops at the first byte that is marked, and returns whether there was none.
  bool touch_run(Place& at, int64_t end, bool marks) {
    while (at.offset < end) {
      const int64_t bit = at.offset % word_bits;
      const int64_t count = std::min(word_bits - bit, end - at.offset);
      const uint64_t mask = ~uint64_t{0} >> (word_bits - count) << bit;
      uint64_t& flags = page_of(at)[at.offset % page_bytes / word_bits];
      if ((flags & mask) != 0) {
        at.offset += std::countr_zero(flags & mask) - bit;
        return false;
      }
      flags |= marks ? mask : 0;
      at.offset += count;
    }
    return true;
  }

  Page& page_of(const Place& at) {
    const Place key{at.tile, at.offset / page_bytes};
    if (recent_ == nullptr || key != recent_key_) {
      recent_ = &pages_[key];
      recent_key_ = key;
    }
    return *recent_;
  }

  std::map<Place, Page> pages_;
  Place recent_key_;
  Page* recent_ = nullptr;
};

Message as_message(const Access& access) {
  const Place start{0, access.at.address.offset};
  return {start, start, LoopNest(access.shape, access.at.strides, access.at.strides, access.item_bytes)};
}

/// A use is one side of one transfer.
struct Use {
  size_t transfer;
  Side side;
  Reach reach;
};

/// Lists the uses of DRAM or of SRAM, with all writes before all reads.
std::vector<Use> uses_of(std::span<const Transfer* const> transfers, bool in_dram) {
  std::vector<Use> uses;
  for (const Side side : {Side::destination, Side::source}) {
    for (size_t index = 0; index < transfers.size(); ++index) {
      if (transfers[index]->is_in_dram(side) != in_dram) continue;
      uses.push_back({index, side, reach_of(transfers[index]->descriptor, side)});
    }
  }
  return uses;
}

}  // namespace

bool provably_distinct(const Access& access) {
  std::vector<Spacing> axes;
  for (size_t axis = 0; axis < access.shape.size(); ++axis) {
    const int64_t stride = std::abs(access.at.strides[axis]);
    if (access.shape[axis] > 1) axes.push_back({stride, stride * (access.shape[axis] - 1)});
  }
  return nests(axes, access.item_bytes);
}

std::optional<Clash> find_clash(const Accesses& accesses) {
  const ByteRange written_range = accesses.written.bytes();
  const auto is_near = [&](const Access& read) {
    return !read.is_replaced && read.bytes().overlaps(written_range);
  };
  if (provably_distinct(accesses.written) &&
      std::none_of(accesses.read.begin(), accesses.read.end(), is_near)) {
    return std::nullopt;
  }
  WrittenBytes written;
  if (const auto at = written.touch(as_message(accesses.written), Side::destination)) {
    return Clash{*at, Side::destination};
  }
  for (const Access& read : accesses.read) {
    if (!is_near(read)) continue;
    if (const auto at = written.touch(as_message(read), Side::source)) return Clash{*at, Side::source};
  }
  return std::nullopt;
}

std::optional<Clash> find_clash(std::span<const Transfer* const> transfers, bool in_dram) {
  const std::vector<Use> uses = uses_of(transfers, in_dram);
  WrittenBytes written;
  for (const Use& use : uses) {
    const TransferDescriptor& descriptor = transfers[use.transfer]->descriptor;
    const bool has_rival = std::any_of(uses.begin(), uses.end(), [&](const Use& other) {
      const bool one_writes = use.side == Side::destination || other.side == Side::destination;
      return &other != &use && one_writes && use.reach.overlaps(other.reach);
    });
    if (!has_rival && (use.side == Side::source || provably_distinct(descriptor))) continue;
    for (int64_t index = 0, count = message_count(descriptor); index < count; ++index) {
      if (const auto at = written.touch(message_at(descriptor, index), use.side)) {
        return Clash{*at, use.side, use.transfer};
      }
    }
  }
  return std::nullopt;
}

}  // namespace tilesim
