#pragma once

#include <optional>

#include "isa/array_job.hpp"
#include "models/arch/architecture.hpp"
#include "workloads/graph/hints.hpp"

namespace tilesim {

struct TimedBlocking {
  Blocking blocking;
  int64_t job_cycles = 0;
};

/// Returns the fastest blocking found, or nothing if even one pixel's window is too large for a bank. Sizes
/// that are pinned apply only to a job with products.
std::optional<TimedBlocking> choose_blocking(const Architecture& arch, ArrayJob job,
                                             const std::optional<BlockChoice>& pinned);

}  // namespace tilesim
