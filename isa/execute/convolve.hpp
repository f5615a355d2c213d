// This file executes convolutions. The order of summation is fixed, so no result depends on the blocking or
// on the dataflow.
#pragma once

#include "isa/array_steps.hpp"
#include "isa/numerics/mac.hpp"
#include "isa/transfer.hpp"

namespace tilesim {

/// Points to the banks that one step of the array reads and updates. Patch describes their layouts.
struct Banks {
  std::byte* input = nullptr;
  std::byte* filter = nullptr;
  std::byte* result = nullptr;
};

/// Returns the transfer descriptor that copies the patch from DRAM to its bank if `loads`, or else back.
TransferDescriptor descriptor_of(const Patch& patch, bool loads);
/// Adds the block's products to its sums, which start from zero in the first block along K.
/// Without a MAC record, each product is rounded to float32 and added on its own. With one, the unit's weight
/// block is `block_depth` terms.
void accumulate_block(const Convolve& work, const Block& block, Banks banks, const MacRecord* mac = nullptr,
                      int64_t block_depth = 1);
/// Returns the scaled and rounded sums, laid out as their bank is. The scale must be an immediate.
std::vector<std::byte> rounded_sums(const Convolve& work, const Format& format, const Block& block,
                                    const std::byte* bank);

/// Runs the convolution on the host, which gives the same bits as an array without a MAC record.
void execute_convolve(Convolve work, std::byte* dram);

}  // namespace tilesim
