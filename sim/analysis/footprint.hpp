#pragma once

#include <bitset>

#include "isa/program.hpp"
#include "models/arch/architecture.hpp"

namespace tilesim {

/// The SRAM that each tile ever writes, from the first byte of each operand to its last, in 2048ths of the
/// whole.
class Footprint {
 public:
  explicit Footprint(const TileConfig& tiles);

  /// It must be verified.
  void add(const Section& section);
  int64_t bytes_on(TileId tile) const { return static_cast<int64_t>(pages_[tile].count()) * page_bytes_; }

 private:
  static constexpr int64_t page_count = 2048;

  void mark(int64_t tile, const ByteRange& range);
  /// For each message that the axes from this one on make up.
  void mark_messages(const TransferDescriptor& descriptor, size_t axis, int64_t tile, const ByteRange& range);

  int64_t page_bytes_;
  std::vector<std::bitset<page_count>> pages_;
};

}  // namespace tilesim
