#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "workloads/drivers/tile/matrix/estimate.hpp"

namespace tilesim {

/// Serial steps are written out one by one, so their number has a limit beside the room for their code.
inline constexpr int64_t most_steps = 1 << 16;

struct Candidate {
  std::shared_ptr<const MatrixProblem> problem;
  Estimate estimate;
};

struct Shortlist {
  std::vector<Candidate> fitting;     ///< Fastest first, by the closed-form estimate.
  std::optional<Candidate> smallest;  ///< Of those that were too large.
};

/// Tries every parallel split of every job. Those that are too large are then split in series, the fastest
/// first.
Shortlist search_plans(const std::vector<std::shared_ptr<const MatrixProblem>>& problems,
                       int64_t budget_bytes);

}  // namespace tilesim
