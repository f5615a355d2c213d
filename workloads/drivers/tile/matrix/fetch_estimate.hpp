#pragma once

#include <algorithm>

#include "support/arithmetic.hpp"
#include "workloads/drivers/tile/matrix/geometry.hpp"

namespace tilesim {

/// Accumulates the cycles, messages and instructions of the busiest tile.
struct Work {
  double send_cycles = 0;
  double receive_cycles = 0;
  double local_cycles = 0;
  double messages = 0;
  double instructions = 0;

  void add_instruction(int64_t cycles) {
    local_cycles += real(cycles);
    instructions += 1;
  }

  void add(const Work& other, int64_t times = 1) {
    send_cycles += other.send_cycles * real(times);
    receive_cycles += other.receive_cycles * real(times);
    local_cycles += other.local_cycles * real(times);
    messages += other.messages * real(times);
    instructions += other.instructions * real(times);
  }

  double cycles(const TileConfig& tiles) const {
    return std::max(send_cycles, receive_cycles) + local_cycles + instructions * real(tiles.dispatch_cycles);
  }
};

/// Estimates one fetch in closed form, for tiles that need `parts` different parts of the source. Sets the
/// feed's route to the faster of direct and staged.
Work estimate_fetch(const Architecture& arch, const Network& network, const Source& source, Feed& feed,
                    const AxisOrder& order, int64_t parts);

}  // namespace tilesim
