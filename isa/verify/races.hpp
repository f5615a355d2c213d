#pragma once

#include <string>
#include <vector>

#include "isa/program.hpp"

namespace tilesim {

/// Follows the transfers that DMA engines have in flight, from section to section, and finds missing waits.
/// Until its wait, a transfer claims all SRAM from its lowest address to its highest, on each of its tiles.
/// DRAM needs no claims, because it serves the transfers in the order of the program.
class RaceDetector {
 public:
  /// Throws a DeviceFault at the first race. The section must have passed verify().
  void check(const Section& section);

 private:
  struct Claim {
    int64_t tag;
    bool writes;
    ByteRange bytes;
    TileSet tiles;
    std::string origin;
  };

  void check_transfer(const Section& section, size_t index, const Transfer& transfer);
  void check_use(const Section& section, size_t index, const ByteRange& bytes, const TileSet& tiles,
                 bool writes) const;
  void check_end(const Section& section) const;

  std::vector<Claim> claims_;
};

}  // namespace tilesim
