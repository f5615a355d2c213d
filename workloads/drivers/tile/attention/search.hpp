// Lists the blockings of an attention, with quick estimates.
#pragma once

#include "workloads/drivers/tile/attention/blocking.hpp"

namespace tilesim {

struct AttentionCandidate {
  AttentionBlocking blocking;
  double cycles = 0;
  int64_t blocks = 0;        ///< Each tile goes through this many.
  int64_t budget_bytes = 0;  ///< The plan may take more, to stage operands that arrive transposed.
};

/// The fastest come first.
std::vector<AttentionCandidate> attention_candidates(const PlanRequest& request,
                                                     const AttentionProblem& problem);

}  // namespace tilesim
