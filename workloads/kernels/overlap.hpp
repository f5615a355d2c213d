// Drivers emit loads and stores that hold the tiles. These steps hand them to the DMA engines.
#pragma once

#include <functional>

#include "workloads/kernels/kernel.hpp"

namespace tilesim {

enum class Overlap {
  none,
  single_buffers,  ///< A load starts once its buffer is free, and a store runs until its buffer is needed.
  double_buffers,  ///< A buffer that is loaded or stored repeatedly also alternates with a twin.
};

/// Returns the buffer in SRAM that a store reads, or that any other transfer fills.
Symbol buffer_of(const Transfer& transfer);

/// Returns whether the operation is a transfer that has yet to be given to the DMA: a load, a store or, if
/// it `fetches_from_tiles`, one from an operand in SRAM. A control transfer or an indexed load stays in its
/// exchange.
bool suits_dma(const Operation& operation, bool fetches_from_tiles);

/// Renames every other use of each scratch buffer that is loaded or stored in several iterations. The code
/// must be unrolled, and must not rely on what such a buffer held before an iteration that loads it, or holds
/// after a store.
void alternate_buffers(std::vector<Instruction>& code, bool fetches_from_tiles,
                       const std::function<Symbol(Symbol)>& make_twin);

/// Tags the loads and stores of unrolled code, starts each load as early as its buffer allows, and waits for
/// each transfer as late as possible. The loads keep their order, which is the order in which they are
/// needed.
std::vector<Instruction> with_dma(std::vector<Instruction> code, bool fetches_from_tiles);

}  // namespace tilesim
