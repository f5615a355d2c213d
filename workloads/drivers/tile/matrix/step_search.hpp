#pragma once

#include "workloads/drivers/tile/matrix/search.hpp"

namespace tilesim {

/// Returns whether more steps can make the problem faster, because the DMA then works beside the tiles.
bool overlaps_transfers(const MatrixProblem& problem);

/// Chooses the temporal tiling for a given spatial one.
class StepSearch {
 public:
  StepSearch(int64_t budget_bytes, const Prices& prices) : budget_bytes_(budget_bytes), prices_(prices) {}

  /// Greedily adds steps until the plan fits, and then for as long as that makes it faster. Returns the
  /// smallest plan found if none fits.
  Candidate cut(Candidate candidate) const;
  /// Trades steps along one axis for steps along the others, for as long as that lowers the price.
  Candidate refine(Candidate candidate) const;

 private:
  Candidate fitted(Candidate candidate, std::optional<Axis> kept) const;
  bool is_better(const Candidate& candidate, const Candidate& rival) const;

  int64_t budget_bytes_;
  Prices prices_;
};

}  // namespace tilesim
