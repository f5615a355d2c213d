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

/// Describes one transfer, as the busiest tile sees it.
struct Move {
  double runs = 1;
  int64_t run_bytes = 1;
  double port_cycles = 0;
  int64_t parts = 1;  ///< This many tiles move different parts.
  double link_cycles_per_byte = 0;

  /// Returns the time of the tile's port or of the busiest link, whichever is longer.
  double network_cycles(const ExchangeConfig& exchange) const {
    return std::max(port_cycles, link_cycles_per_byte * real(parts) * runs *
                                     real(round_up(run_bytes, exchange.word_bytes)));
  }
};

/// Estimates a load or a store, on the DMA if the tiles have one.
Work estimate_move(const Architecture& arch, const Move& move);

/// Estimates one fetch in closed form, for work that is split into these parts. Sets the feed's route to the
/// faster of direct and staged.
Work estimate_fetch(const Architecture& arch, const Network& network, const Source& source, Feed& feed,
                    const AxisCounts& parts);

}  // namespace tilesim
