#pragma once

#include <vector>

#include "workloads/drivers/plan.hpp"

namespace tilesim {

/// Hands an operator to its driver. One that is like an earlier one of the same graph and architecture gets
/// that one's plan without a search.
class OperatorPlanner {
 public:
  /// For anything but what plan_cast() takes. A convolution must have settled on its algorithm. The operator
  /// must outlive the planner.
  Outcome plan(const PlanRequest& request);

 private:
  struct Solved {
    PlanRequest request;
    OperatorPlan plan;
  };

  std::vector<Solved> solved_;
};

/// The ways in which the operator can run, each with one algorithm and with the operands that it then reads.
std::vector<Operator> variants_of(const Graph& graph, const Operator& op);
/// Those of them that the tiles offer.
std::vector<Operator> tile_variants_of(const Graph& graph, const Operator& op);
inline bool suits_winograd_on_tiles(const Operator& conv) {
  return !has_channels_last(conv) && !conv.activation.clamps();
}

/// Whether the driver chooses where this operand lies, if it is a constant that lies nowhere yet.
bool driver_places(const Graph& graph, const Operator& variant, size_t operand);

}  // namespace tilesim
