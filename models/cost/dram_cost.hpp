// These functions give the cycles of DRAM and of the host link.
#pragma once

#include <span>

#include "isa/instructions.hpp"
#include "models/arch/architecture.hpp"

namespace tilesim {

struct DramTraffic {
  int64_t read_bytes = 0;
  int64_t written_bytes = 0;
  int64_t runs = 0;

  void operator+=(const DramTraffic& other) {
    *this = {read_bytes + other.read_bytes, written_bytes + other.written_bytes, runs + other.runs};
  }
};

/// Returns the transfers' DRAM traffic. A multicast reads its data only once.
DramTraffic dram_traffic(std::span<const Transfer* const> transfers);

/// Returns the cycles from the start of an exchange with DRAM until the host link begins to stream.
int64_t link_start_cycles(const Architecture& arch, const DramTraffic& traffic);
/// Returns the cycles that the traffic takes over the host link, without contention for DRAM.
int64_t link_cycles(const Architecture& arch, const DramTraffic& traffic);

/// Returns the cycles from the first byte on a channel to the last.
int64_t streaming_cycles(const Architecture& arch, const ChannelConfig& channel, int64_t bytes);

/// Returns the cycles that `bytes` more bytes add to a DRAM burst that already has `before` bytes.
inline int64_t added_streaming_cycles(const Architecture& arch, int64_t before, int64_t bytes) {
  return streaming_cycles(arch, arch.dram, before + bytes) - streaming_cycles(arch, arch.dram, before);
}

}  // namespace tilesim
