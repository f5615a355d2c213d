#include "isa/verify/races.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "isa/accesses.hpp"

namespace tilesim {

void RaceDetector::check(const Section& section) {
  if (section.kind == Section::Kind::host) return check_end(section);
  for (size_t index = 0; index < section.instructions.size(); ++index) {
    const Instruction& instruction = section.instructions[index];
    if (const auto* transfer = std::get_if<Transfer>(&instruction.operation)) {
      check_transfer(section, index, *transfer);
    } else if (const auto* wait = std::get_if<Wait>(&instruction.operation)) {
      if (std::erase_if(claims_, [&](const Claim& claim) { return claim.tag == wait->tag.offset; }) == 0) {
        raise_fault(section, index, 0,
                    fmt::format("deadlock: no transfer with the tag {} is in flight", wait->tag.offset));
      }
    } else if (is_local(instruction.operation) && !claims_.empty()) {
      const Accesses accesses = accesses_of(instruction.operation);
      check_use(section, index, accesses.written.bytes(), instruction.tiles, true);
      for (const Access& read : accesses.read) {
        check_use(section, index, read.bytes(), instruction.tiles, false);
      }
    }
  }
  check_end(section);
}

void RaceDetector::check_transfer(const Section& section, size_t index, const Transfer& transfer) {
  if (claims_.empty() && !transfer.tag) return;
  std::vector<Claim> own;
  for (const Side side : {Side::source, Side::destination}) {
    if (transfer.is_in_dram(side)) continue;
    const ByteRange bytes = reach_of(transfer.descriptor, side).bytes();
    TileSet tiles = tiles_of(transfer.descriptor, side);
    check_use(section, index, bytes, tiles, side == Side::destination);
    if (!transfer.tag) continue;
    own.push_back({transfer.tag->offset, side == Side::destination, bytes, std::move(tiles),
                   describe_instruction(section, index)});
  }
  for (const Claim& claim : claims_) {
    if (own.empty() || claim.tag != own.front().tag) continue;
    raise_fault(section, index, own.front().tiles.front(),
                fmt::format("missing wait: the tag {} is still in use by {}", claim.tag, claim.origin));
  }
  claims_.insert(claims_.end(), own.begin(), own.end());
}

void RaceDetector::check_use(const Section& section, size_t index, const ByteRange& bytes,
                             const TileSet& tiles, bool writes) const {
  for (const Claim& claim : claims_) {
    if (!(writes || claim.writes) || !bytes.overlaps(claim.bytes)) continue;
    const auto shared = std::find_if(tiles.begin(), tiles.end(), [&](TileId tile) {
      return std::binary_search(claim.tiles.begin(), claim.tiles.end(), tile);
    });
    if (shared == tiles.end()) continue;
    raise_fault(section, index, *shared,
                fmt::format("missing wait: byte {} of SRAM is {} while the transfer with the tag {} is in "
                            "flight, which {} started",
                            std::max(bytes.begin, claim.bytes.begin), writes ? "written" : "read", claim.tag,
                            claim.origin));
  }
}

/// Only a load may outlast an operator on the tiles, and it may not run beside the host or outlast the run.
void RaceDetector::check_end(const Section& section) const {
  for (const Claim& claim : claims_) {
    if (claim.writes && section.kind == Section::Kind::op) continue;
    throw DeviceFault(
        fmt::format("{}, tile {}: missing wait: the transfer is still in flight at the {} of {}",
                    claim.origin, claim.tiles.front(), section.kind == Section::Kind::host ? "start" : "end",
                    describe_section(section)));
  }
}

}  // namespace tilesim
