#pragma once

#include <array>
#include <cstdint>

namespace tilesim {

struct ArrayCounters {
  int64_t jobs = 0;
  int64_t steps = 0;
  int64_t cycles = 0;  ///< From each start to its interrupt.
  int64_t fold_cycles = 0;
  int64_t refill_cycles = 0;  ///< Of the folds' cycles, those that larger buffers would spare.
  int64_t issued_macs = 0;
  std::array<int64_t, 3> bytes{};  ///< Of the input, the filter and the result.
  int64_t dma_cycles = 0;
  int64_t latency_cycles = 0;  ///< That loads waited for their first byte, hidden or not.
};

}  // namespace tilesim
