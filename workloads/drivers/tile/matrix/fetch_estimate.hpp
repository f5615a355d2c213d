#pragma once

#include <algorithm>

#include "support/arithmetic.hpp"
#include "workloads/drivers/tile/matrix/geometry.hpp"

namespace tilesim {

/// Accumulates the cycles and the code of the busiest tile.
struct Work {
  double send_cycles = 0;
  double receive_cycles = 0;
  double local_cycles = 0;
  double dispatches = 0;
  // The DMA works for the longer of these two, beside all the above.
  double dram_cycles = 0;
  double dma_port_cycles = 0;
  double messages = 0;
  double instructions = 0;

  void add_instruction(int64_t cycles) {
    local_cycles += real(cycles);
    dispatches += 1;
    instructions += 1;
  }

  /// Adds work that a loop does so many times. The loop has only one copy of its code.
  void add(const Work& other, int64_t times = 1) {
    send_cycles += other.send_cycles * real(times);
    receive_cycles += other.receive_cycles * real(times);
    local_cycles += other.local_cycles * real(times);
    dispatches += other.dispatches * real(times);
    dram_cycles += other.dram_cycles * real(times);
    dma_port_cycles += other.dma_port_cycles * real(times);
    messages += other.messages;
    instructions += other.instructions;
  }

  double tile_cycles(const TileConfig& tiles) const {
    return std::max(send_cycles, receive_cycles) + local_cycles + dispatches * real(tiles.dispatch_cycles);
  }
  double dma_cycles() const { return std::max(dram_cycles, dma_port_cycles); }
  /// Returns the time if nothing overlaps.
  double cycles(const TileConfig& tiles) const { return tile_cycles(tiles) + dma_cycles(); }
};

/// Describes one load or store, as the busiest tile sees it.
struct DramMove {
  double runs = 1;
  int64_t run_bytes = 1;
  double port_cycles = 0;
  int64_t parts = 1;  ///< This many tiles move different parts.
};

/// Estimates the move, on the DMA if the tiles have one.
Work estimate_move(const Architecture& arch, const DramMove& move);

/// Estimates one fetch in closed form, for tiles that need `parts` different parts of the source. Sets the
/// feed's route to the faster of direct and staged.
Work estimate_fetch(const Architecture& arch, const Network& network, const Source& source, Feed& feed,
                    int64_t parts);

}  // namespace tilesim
