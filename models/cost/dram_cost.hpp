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
  int64_t wasted_bytes = 0;  ///< These fill up the last burst of each run.

  int64_t bus_bytes() const { return read_bytes + written_bytes + wasted_bytes; }
  void operator+=(const DramTraffic& other) {
    *this = {read_bytes + other.read_bytes, written_bytes + other.written_bytes, runs + other.runs,
             wasted_bytes + other.wasted_bytes};
  }
};

/// Returns the transfers' DRAM traffic. A multicast reads its data only once.
DramTraffic dram_traffic(const Architecture& arch, std::span<const Transfer* const> transfers);

/// Returns the cycles from DRAM's first byte to its last.
int64_t streaming_cycles(const Architecture& arch, int64_t bytes);

/// A burst may be sent in parts.
struct BurstPart {
  int64_t bytes_before = 0;
  bool is_last = true;
};

/// Returns the cycles that a part of `bytes` adds to its burst. The last part pays for DRAM's padding.
int64_t added_streaming_cycles(const Architecture& arch, const BurstPart& part, int64_t bytes);

/// Throws DoesNotFit if DRAM is too small for this many bytes.
void check_dram_capacity(const Architecture& arch, int64_t bytes, int64_t kv_cache_bytes = 0);

/// Gives the time that traffic spends on the host link. It is zero for traffic that does not cross the link.
struct LinkTime {
  int64_t start_cycles = 0;      ///< These pass before DRAM gets the request.
  int64_t streaming_cycles = 0;  ///< Both directions stream at once, and beside DRAM.

  int64_t total() const { return start_cycles + streaming_cycles; }
};

LinkTime tiles_link_time(const Architecture& arch, const DramTraffic& traffic);
LinkTime hosts_link_time(const Architecture& arch, const DramTraffic& traffic);

/// Returns the cycles until the traffic has arrived, if nothing else uses DRAM.
int64_t arrival_cycles(const Architecture& arch, const DramTraffic& traffic, const LinkTime& link);

}  // namespace tilesim
