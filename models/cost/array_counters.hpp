#pragma once

#include <array>
#include <cstdint>

namespace tilesim {

struct ArrayCounters {
  int64_t jobs = 0;
  int64_t steps = 0;
  int64_t cycles = 0;  ///< Each job counts from its start to its interrupt.
  int64_t fold_cycles = 0;
  int64_t refill_cycles = 0;  ///< Larger buffers would save this part of `fold_cycles`.
  int64_t issued_macs = 0;
  std::array<int64_t, 3> bytes{};  ///< The order is input, filter, result.
  int64_t dma_cycles = 0;
  int64_t latency_cycles = 0;  ///< Loads waited this long for their first byte, overlapped or not.
};

}  // namespace tilesim
