#pragma once

#include "models/arch/architecture.hpp"
#include "models/cost/array_counters.hpp"

namespace tilesim {

inline constexpr int64_t most_job_steps = 1 << 28;

/// Returns what the sequencer counts from a job's start to its interrupt, if nothing else uses DRAM. Equal
/// blocks, and equal loops over blocks, are worked out once.
ArrayCounters job_counters(const Architecture& arch, const ArrayJob& job);

inline int64_t job_cycles(const Architecture& arch, const ArrayJob& job) {
  return job_counters(arch, job).cycles;
}

}  // namespace tilesim
