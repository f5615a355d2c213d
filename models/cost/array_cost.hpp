// These functions give the cycles of the array, its output stage and its DMA. The modules charge them, and
// the planner estimates with them. A fold is one pass of the array over as much of a product as fits it.
#pragma once

#include "isa/array_steps.hpp"
#include "isa/program.hpp"
#include "models/arch/architecture.hpp"

namespace tilesim {

/// A section's jobs are taken to be like the first that has products, or else like the last. Returns null if
/// it has no job.
const ArrayJob* main_job(const Section& section);

/// Returns the products that a unit does in a cycle. The slower of the two operands' formats decides.
double rate_of(const ArrayConfig& array, const Convolve& work);
/// Returns the extent of one fold along M, N and K. The extent is 1 along the axis that streams.
Blocking fold_size(const ArrayConfig& array, const Convolve& work);
/// Returns how many of the groups can lie side by side in one fold.
int64_t most_groups_in_fold(const ArrayConfig& array, const Convolve& work);

struct Folds {
  int64_t cycles = 0;
  int64_t issued_macs = 0;
};

/// Returns the cost of one block of this size. With one stationary register, these are SCALE-Sim's formulas,
/// which include each fold's fill and drain.
Folds folds_of(const ArrayConfig& array, const ArrayJob& job, int64_t m, int64_t n, int64_t k);
/// Returns the compute cycles that the whole job would take if no buffer limit cut a fold short.
int64_t uncut_fold_cycles(const ArrayConfig& array, const ArrayJob& job);
/// Returns the cycles from a block's last fold until its sums are in the bank. The next fold runs meanwhile.
int64_t drain_cycles(const ArrayConfig& array, const ArrayJob& job);
/// Returns the output stage's cycles for so many results, or zero if the job does not use it.
int64_t stage_cycles(const ArrayConfig& array, const ArrayJob& job, int64_t results);

int64_t bank_bytes(const ArrayConfig& array, ArrayOperand operand);

struct Burst {
  int64_t bytes = 0;
  int64_t beats = 0;
};

Burst burst_of(const ArrayConfig& array, const Patch& patch);
/// Returns the burst that moves all the contiguous runs of one tensor of one block. It has no beats if the
/// tensor lies in the activation buffer.
Burst burst_of(const ArrayConfig& array, const ArrayJob& job, const Block& block, ArrayOperand operand);
/// Returns how long the burst occupies the DMA. The slower of the bus and DRAM sets the pace.
int64_t burst_cycles(const Architecture& arch, const Burst& burst);

}  // namespace tilesim
