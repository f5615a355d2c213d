// What a convolution does to memory. The order of its sums is fixed, so no result depends on the blocks or on
// the dataflow.
#pragma once

#include "isa/array_steps.hpp"
#include "isa/transfer.hpp"

namespace tilesim {

/// What one step of the array reads and updates, each laid out as a Patch says.
struct Banks {
  std::byte* input = nullptr;
  std::byte* filter = nullptr;
  std::byte* result = nullptr;
};

/// Returns the copy of the patch from DRAM to its bank, or back.
TransferDescriptor descriptor_of(const Patch& patch, bool loads);
/// Adds the block's terms to its sums, which start from zero with the first term.
void accumulate_block(const Convolve& work, const Block& block, const Banks& banks);
/// Returns the scaled and rounded sums, laid out as their bank is. The scale must be an immediate.
std::vector<std::byte> rounded_sums(const Convolve& work, const Block& block, const std::byte* bank);

/// The host's own way, which gives the same bits.
void execute_convolve(Convolve work, std::byte* dram);

}  // namespace tilesim
