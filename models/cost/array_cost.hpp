// The cycles of the array and its DMA. The modules charge these functions, and the planner estimates with
// them.
#pragma once

#include "isa/array_steps.hpp"
#include "models/arch/architecture.hpp"

namespace tilesim {

/// What a fold covers of the pixels, the filters and the terms. Along the axis that streams it is 1.
Blocking fold_size(const ArrayConfig& array);

struct Folds {
  int64_t cycles = 0;
  int64_t issued_macs = 0;
};

/// Of a product of this size, each with its fill and drain, as SCALE-Sim counts them.
Folds folds_of(const ArrayConfig& array, int64_t pixels, int64_t n, int64_t k);
/// Of the whole job, if no buffer cut a fold short.
int64_t uncut_fold_cycles(const ArrayConfig& array, const Convolve& work);
/// From the end of a block's last fold until its sums are in the bank. The next fold runs meanwhile.
int64_t drain_cycles(const ArrayConfig& array);

int64_t bank_bytes(const ArrayConfig& array, ArrayOperand operand);

struct Burst {
  int64_t bytes = 0;
  int64_t beats = 0;
};

Burst burst_of(const ArrayConfig& array, const Patch& patch);
/// All the runs of one operand of one block.
Burst burst_of(const ArrayConfig& array, const Convolve& work, const Block& block, ArrayOperand operand);
/// How long it holds the DMA, at the pace of the bus or of DRAM.
int64_t burst_cycles(const Architecture& arch, const Burst& burst);

/// From the start to the interrupt, with DRAM to itself. It takes time in proportion to the steps.
int64_t job_cycles(const Architecture& arch, const ArrayJob& job);

}  // namespace tilesim
