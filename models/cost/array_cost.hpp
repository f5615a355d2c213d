// These functions give the cycles of the array and its DMA. The modules charge them, and the planner
// estimates with them. A fold is one pass of the array over as much of a product as fits it.
#pragma once

#include "isa/array_steps.hpp"
#include "models/arch/architecture.hpp"

namespace tilesim {

/// Returns the extent of one fold along M, N and K. The extent is 1 along the axis that streams.
Blocking fold_size(const ArrayConfig& array);

struct Folds {
  int64_t cycles = 0;
  int64_t issued_macs = 0;
};

/// Returns the cost of a product's folds by SCALE-Sim's formulas, which include each fold's fill and drain.
Folds folds_of(const ArrayConfig& array, int64_t m, int64_t n, int64_t k);
/// Returns the compute cycles that the whole job would take if no buffer limit cut a fold short.
int64_t uncut_fold_cycles(const ArrayConfig& array, const Convolve& work);
/// Returns the cycles from a block's last fold until its sums are in the bank. The next fold runs meanwhile.
int64_t drain_cycles(const ArrayConfig& array);

int64_t bank_bytes(const ArrayConfig& array, ArrayOperand operand);

struct Burst {
  int64_t bytes = 0;
  int64_t beats = 0;
};

Burst burst_of(const ArrayConfig& array, const Patch& patch);
/// Returns the burst that moves all the contiguous runs of one operand of one block.
Burst burst_of(const ArrayConfig& array, const Convolve& work, const Block& block, ArrayOperand operand);
/// Returns how long the burst occupies the DMA. The slower of the bus and DRAM sets the pace.
int64_t burst_cycles(const Architecture& arch, const Burst& burst);

inline constexpr int64_t most_job_steps = 1 << 28;

/// Returns the cycles from start to interrupt, without contention for DRAM. The call is linear in the steps.
int64_t job_cycles(const Architecture& arch, const ArrayJob& job);

}  // namespace tilesim
