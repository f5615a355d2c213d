#pragma once

#include <array>

#include "isa/execute/convolve.hpp"
#include "models/cost/array_cost.hpp"
#include "support/lazy_memory.hpp"

namespace tilesim {

/// Each operand has two banks. The array works in one while the DMA fills or empties the other.
class DoubleBuffers {
 public:
  explicit DoubleBuffers(const ArrayConfig& array)
      : memories_{LazyMemory(2 * bank_bytes(array, ArrayOperand::input)),
                  LazyMemory(2 * bank_bytes(array, ArrayOperand::filter)),
                  LazyMemory(2 * bank_bytes(array, ArrayOperand::result))} {}

  Banks for_array() const {
    return {bank(ArrayOperand::input, 0), bank(ArrayOperand::filter, 0), bank(ArrayOperand::result, 0)};
  }
  std::byte* for_dma(ArrayOperand operand) const { return bank(operand, 1); }
  void swap(ArrayOperand operand) { swaps_.at(static_cast<size_t>(operand)) ^= 1; }

 private:
  std::byte* bank(ArrayOperand operand, int side) const {
    const LazyMemory& memory = memories_.at(static_cast<size_t>(operand));
    return memory.data() + (side ^ swaps_.at(static_cast<size_t>(operand))) * memory.size() / 2;
  }

  std::array<LazyMemory, array_operands.size()> memories_;
  std::array<int, array_operands.size()> swaps_{};
};

}  // namespace tilesim
