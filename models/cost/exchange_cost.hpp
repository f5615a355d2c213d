// The cycles of an exchange, worked out from its descriptors without listing the messages.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "isa/instructions.hpp"
#include "models/arch/architecture.hpp"

namespace tilesim {

/// How long one contiguous run holds a port, with a gap after it. It goes `to_pairs` if each receiver's
/// neighbour on the bus gets it too.
int64_t run_cycles(const ExchangeConfig& exchange, int64_t run_bytes, bool to_pairs = false);

/// Of a message, whose last run has no gap.
inline int64_t cycles_beside_runs(const ExchangeConfig& exchange) {
  return exchange.message_cycles - exchange.run_gap_cycles;
}

struct DramTraffic {
  int64_t read_bytes = 0;
  int64_t written_bytes = 0;
  int64_t runs = 0;
};

struct ExchangeCost {
  int64_t cycles = 0;  ///< Of the busiest port of any tile, with the latency. Zero without transfers.
  std::vector<int64_t> descriptors;  ///< The messages that each tile sends and receives.
  DramTraffic dram;
};

ExchangeCost exchange_cost(const Architecture& arch, std::span<const Transfer* const> transfers);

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
