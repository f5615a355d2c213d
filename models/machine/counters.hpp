#pragma once

#include <optional>

#include "models/cost/array_counters.hpp"
#include "models/cost/breakdown.hpp"
#include "models/cost/dram_cost.hpp"
#include "models/cost/itemized.hpp"

namespace tilesim {

struct SectionCounters {
  int64_t cycles = 0;
  Breakdown breakdown;  ///< Along the critical path, so it sums to `cycles`.
  int64_t issued_macs = 0;
  double cycles_at_peak = 0;  ///< What the issued MACs would take at their unit's peak rate.
  int64_t computing_tiles = 0;
  std::optional<int64_t> wrapped_scale;  ///< An unchecked log2 scale that was out of range.
  std::optional<ArrayCounters> array;    ///< If it ran a job.
  DramTraffic dram;
  int64_t exchanged_bytes = 0;  ///< That arrived through the exchange.
  Joules energy;
  // What the host and the array waited for, hidden by other work or not:
  int64_t dram_streaming_cycles = 0;
  int64_t dram_latency_cycles = 0;
};

}  // namespace tilesim
