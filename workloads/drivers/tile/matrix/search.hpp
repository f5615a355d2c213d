#pragma once

#include <memory>
#include <vector>

#include "workloads/drivers/tile/matrix/estimate.hpp"

namespace tilesim {

struct Candidate {
  const MatrixProblem* problem = nullptr;
  PlanChoice choice;
  bool spreads_constants = false;
  PlanFigures figures;

  bool is_same_plan(const Candidate& other) const {
    return problem == other.problem && choice == other.choice && spreads_constants == other.spreads_constants;
  }
};

Candidate candidate_for(const MatrixProblem& problem, const PlanChoice& choice, bool spreads_constants);

/// Ranks the tilings of a matrix operator by their closed-form estimates, for any budget and prices.
class MatrixSearch {
 public:
  explicit MatrixSearch(std::vector<std::shared_ptr<const MatrixProblem>> problems);

  /// Returns the few best candidates that fit, best first. If none fits, returns the smallest. The list
  /// is longer if the plan that is wanted is not the first by `rank`.
  std::vector<Candidate> shortlist(int64_t budget_bytes, const Prices& prices, size_t rank = 0);

 private:
  const std::vector<Candidate>& band(size_t index);
  double band_start(size_t index) const;

  std::vector<std::shared_ptr<const MatrixProblem>> problems_;
  double least_cycles_;  ///< No spatial tiling has a lower least_cycles().
  double most_cycles_ = 0;
  /// The spatial tilings are in bands by their least_cycles(). A band is estimated when it is first needed.
  std::vector<std::vector<Candidate>> bands_;
};

}  // namespace tilesim
