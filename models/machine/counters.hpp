#pragma once

#include <optional>

#include "models/cost/array_counters.hpp"
#include "models/cost/breakdown.hpp"
#include "models/cost/dram_cost.hpp"
#include "models/cost/itemized.hpp"

namespace tilesim {

struct SectionCounters {
  int64_t cycles = 0;
  Breakdown breakdown;  ///< The breakdown follows the critical path, so it sums to `cycles`.
  BusyCycles busy;
  int64_t issued_macs = 0;
  double cycles_at_peak = 0;  ///< The issued MACs would take this long at their unit's peak rate.
  int64_t computing_tiles = 0;
  std::optional<int64_t> wrapped_scale;  ///< It is set if an unchecked log2 scale was out of range.
  std::optional<ArrayCounters> array;    ///< It is set if the section ran a job on the array.
  DramTraffic dram;
  int64_t exchanged_bytes = 0;  ///< The exchange delivered this many bytes.
  int64_t off_chip_bytes = 0;   ///< This many of them came from DRAM, or went there.
  Joules energy;
  // The host and the array waited this long for DRAM, whether or not other work overlapped the wait.
  int64_t dram_streaming_cycles = 0;
  int64_t dram_latency_cycles = 0;
};

}  // namespace tilesim
