#include "sim/analysis/footprint.hpp"

#include "isa/accesses.hpp"
#include "isa/loops.hpp"

namespace tilesim {

Footprint::Footprint(const TileConfig& tiles)
    : page_bytes_(ceil_div(tiles.sram_bytes(), page_count)), pages_(tiles.count) {}

void Footprint::mark(int64_t tile, const ByteRange& range) {
  for (int64_t page = range.begin / page_bytes_; page * page_bytes_ < range.end; ++page) {
    pages_[tile].set(page);
  }
}

void Footprint::mark_messages(const TransferDescriptor& descriptor, size_t axis, int64_t tile,
                              const ByteRange& range) {
  if (axis == descriptor.axes.size()) return mark(tile, range);
  for (const Piece& piece : descriptor.axes[axis].pieces) {
    const int64_t reach = (piece.count - 1) * descriptor.axes[axis].destination_stride;
    mark_messages(descriptor, axis + 1, tile + piece.destination.tile,
                  {range.begin + piece.destination.offset + std::min<int64_t>(reach, 0),
                   range.end + piece.destination.offset + std::max<int64_t>(reach, 0)});
  }
}

void Footprint::add(const Section& section) {
  if (section.kind == Section::Kind::host) return;
  for (const Instruction& instruction : unrolled(section.instructions)) {
    if (const auto* transfer = std::get_if<Transfer>(&instruction.operation)) {
      const TransferDescriptor& descriptor = transfer->descriptor;
      if (!transfer->is_in_dram(Side::destination)) {
        mark_messages(descriptor, 0, 0,
                      {descriptor.destination_address.offset,
                       descriptor.destination_address.offset + descriptor.element_bytes});
      }
    } else if (is_local(instruction.operation)) {
      const ByteRange written = accesses_of(instruction.operation).written.bytes();
      for (const TileId tile : instruction.tiles) mark(tile, written);
    }
  }
}

}  // namespace tilesim
