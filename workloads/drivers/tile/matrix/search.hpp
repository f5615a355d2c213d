#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "workloads/drivers/tile/matrix/estimate.hpp"

namespace tilesim {

/// Temporal steps are fully unrolled, so their number is limited, in addition to the size of their code.
inline constexpr int64_t most_steps = 1 << 16;

struct Candidate {
  std::shared_ptr<const MatrixProblem> problem;
  Estimate estimate;
};

struct Shortlist {
  std::vector<Candidate> fitting;     ///< These are sorted by estimated cycles, fastest first.
  std::optional<Candidate> smallest;  ///< This is the smallest of the candidates that do not fit.
};

/// Tries every spatial tiling of every problem. Those over budget are then tiled temporally, fastest first.
Shortlist search_plans(const std::vector<std::shared_ptr<const MatrixProblem>>& problems,
                       int64_t budget_bytes);

}  // namespace tilesim
