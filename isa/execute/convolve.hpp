// What a convolution does to memory. The order of its sums is fixed, so no result depends on the blocks or on
// the dataflow.
#pragma once

#include "isa/array_steps.hpp"

namespace tilesim {

/// What one step of the array reads and updates, each laid out as a Patch says.
struct Banks {
  std::byte* input = nullptr;
  std::byte* filter = nullptr;
  std::byte* result = nullptr;
};

void load_bank(const Convolve& work, const Block& block, ArrayOperand operand, const std::byte* dram,
               std::byte* bank);
/// Adds the block's terms to its sums, which start from zero with the first term.
void accumulate_block(const Convolve& work, const Block& block, const Banks& banks);
/// Scales and rounds the sums on their way. The scale must be an immediate.
void store_bank(const Convolve& work, const Block& block, const std::byte* bank, std::byte* dram);

/// The host's own way, which gives the same bits.
void execute_convolve(Convolve work, std::byte* dram);

}  // namespace tilesim
