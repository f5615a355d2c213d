#pragma once

#include <cstdint>
#include <map>

#include "workloads/graph/value.hpp"
#include "workloads/kernels/layout.hpp"

namespace tilesim {

/// Says how a program shares the memories with the others of its session. The first one places the constants
/// and the state for all of them. The later ones take turns in the rest of SRAM and of DRAM.
struct Sharing {
  struct Place {
    const Layout* layout = nullptr;
    int64_t address = 0;  ///< This is in SRAM, unless the layout is in DRAM.
    int64_t dram_address = 0;
  };

  /// With company, the array may read a constant that this program gives only to the tiles.
  bool has_company = false;

  // The next two concern the first program.
  int64_t reserved_bytes = 0;      ///< Code and constants leave this much of a tile to the others' buffers.
  bool streams_constants = false;  ///< Only the constants that must be in SRAM are there.

  // The rest concerns the later ones.
  std::map<ValueId, Place> places;
  int64_t placed_bytes = 0;  ///< The first program's constants take this much of a tile.
  int64_t dram_bytes = 0;
};

}  // namespace tilesim
