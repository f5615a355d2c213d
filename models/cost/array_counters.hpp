#pragma once

#include <array>
#include <cstdint>

#include "isa/array_job.hpp"

namespace tilesim {

struct ArrayCounters {
  int64_t jobs = 0;
  int64_t steps = 0;
  int64_t cycles = 0;  ///< Each job counts from its start to its interrupt.
  int64_t fold_cycles = 0;
  int64_t refill_cycles = 0;  ///< Larger buffers would save this part of `fold_cycles`.
  int64_t stage_cycles = 0;
  int64_t issued_macs = 0;
  /// These bytes crossed the bus. The order is input, filter, result, and the output stage's operands.
  std::array<int64_t, 4> bytes{};
  int64_t buffered_bytes = 0;  ///< These came from the activation buffer, or went there.
  int64_t dma_cycles = 0;
  int64_t latency_cycles = 0;  ///< Loads waited this long for their first byte, overlapped or not.

  void add_bytes(const ArrayJob& job, ArrayOperand operand, int64_t count);
  ArrayCounters& operator+=(const ArrayCounters& other);
};

}  // namespace tilesim
