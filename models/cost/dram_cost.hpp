// The cycles of DRAM and of the host link.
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

/// A multicast is read once.
DramTraffic dram_traffic(std::span<const Transfer* const> transfers);

/// From the start of an exchange with DRAM until the host link streams.
int64_t link_start_cycles(const Architecture& arch, const DramTraffic& traffic);
/// Of the host link, with DRAM to itself.
int64_t link_cycles(const Architecture& arch, const DramTraffic& traffic);

/// From the first byte on a channel to the last.
int64_t streaming_cycles(const Architecture& arch, const ChannelConfig& channel, int64_t bytes);

/// What so many bytes add to a burst to or from DRAM that had `before` already.
inline int64_t added_streaming_cycles(const Architecture& arch, int64_t before, int64_t bytes) {
  return streaming_cycles(arch, arch.dram, before + bytes) - streaming_cycles(arch, arch.dram, before);
}

}  // namespace tilesim
