#pragma once

#include <variant>
#include <vector>

#include "workloads/drivers/operator_plan.hpp"

namespace tilesim {

/// Plans conv, conv_transpose and matmul for the fewest cycles within the budget. An operator like an earlier
/// one of the same graph and architecture gets that one's plan without a search.
class MatrixDriver {
 public:
  std::variant<OperatorPlan, Shortfall> plan(const PlanRequest& request);

 private:
  struct Solved {
    PlanRequest request;
    OperatorPlan plan;
  };

  std::vector<Solved> solved_;
};

}  // namespace tilesim
