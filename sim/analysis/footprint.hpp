#pragma once

#include <bitset>

#include "isa/program.hpp"
#include "models/arch/architecture.hpp"

namespace tilesim {

/// Tracks the SRAM that each tile ever writes. A written operand counts from its first byte to its last, in
/// pages of 1/2048 of the tile's SRAM.
class Footprint {
 public:
  explicit Footprint(const TileConfig& tiles);

  /// The section must have passed the verifier.
  void add(const Section& section);
  int64_t bytes_on(TileId tile) const { return static_cast<int64_t>(pages_[tile].count()) * page_bytes_; }

 private:
  static constexpr int64_t page_count = 2048;

  void mark(int64_t tile, const ByteRange& range);
  /// Marks the destination of each message that the descriptor's axes generate, from `axis` on.
  void mark_messages(const TransferDescriptor& descriptor, size_t axis, int64_t tile, const ByteRange& range);

  int64_t page_bytes_;
  std::vector<std::bitset<page_count>> pages_;
};

}  // namespace tilesim
