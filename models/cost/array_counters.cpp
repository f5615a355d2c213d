#include "models/cost/array_counters.hpp"

#include <algorithm>

#include "support/arithmetic.hpp"

namespace tilesim {

void ArrayCounters::add_bytes(const ArrayJob& job, ArrayOperand operand, int64_t count) {
  const size_t index = std::min(static_cast<size_t>(operand), bytes.size() - 1);
  (job.is_buffered(operand) ? buffered_bytes : bytes.at(index)) += count;
}

ArrayCounters& ArrayCounters::operator+=(const ArrayCounters& other) {
  using Self = ArrayCounters;
  for (const auto member :
       {&Self::jobs, &Self::steps, &Self::fold_cycles, &Self::refill_cycles, &Self::stage_cycles,
        &Self::issued_macs, &Self::buffered_bytes, &Self::dma_cycles, &Self::latency_cycles}) {
    this->*member = checked_add(this->*member, other.*member);
  }
  cycles = add_cycles(cycles, other.cycles);
  std::transform(bytes.begin(), bytes.end(), other.bytes.begin(), bytes.begin(), checked_add);
  return *this;
}

}  // namespace tilesim
