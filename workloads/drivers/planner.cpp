#include "workloads/drivers/planner.hpp"

#include <algorithm>

#include "workloads/drivers/tile/hbc/driver.hpp"
#include "workloads/drivers/tile/matrix/driver.hpp"
#include "workloads/drivers/tile/vector/driver.hpp"
#include "workloads/drivers/tile/winograd/driver.hpp"
#include "workloads/graph/winograd.hpp"

namespace tilesim {
namespace {

bool is_same_problem(const PlanRequest& a, const PlanRequest& b) {
  const std::vector<ValueId> ours = a.op.operands();
  const std::vector<ValueId> theirs = b.op.operands();
  const auto same_type = [&](ValueId x, ValueId y) { return a.graph.type_of(x) == b.graph.type_of(y); };
  const auto cast_of = [](const Operator& op) { return op.cast ? op.cast->attributes : CastAttributes(); };
  return a.op.attributes == b.op.attributes && a.op.activation == b.op.activation &&
         cast_of(a.op) == cast_of(b.op) &&
         a.op.transformed_filter.has_value() == b.op.transformed_filter.has_value() &&
         a.op.partials == b.op.partials && a.op.pinned_plan == b.op.pinned_plan &&
         a.op.inputs.size() == b.op.inputs.size() &&
         std::equal(ours.begin(), ours.end(), theirs.begin(), theirs.end(), same_type) &&
         a.layouts == b.layouts && a.chains == b.chains && (a.op.is_matrix() || a.last_uses == b.last_uses);
}

bool is_winograd(const Operator& variant) {
  const auto* conv = std::get_if<ConvAttributes>(&variant.attributes);
  return conv != nullptr && conv->algorithm == Algorithm::winograd;
}

Outcome ask_driver(const PlanRequest& request) {
  if (request.op.is<HbcAttributes>()) return plan_hbc(request);
  if (!request.op.is_matrix()) return plan_vector(request);
  return is_winograd(request.op) ? plan_winograd(request) : plan_matrix(request);
}

}  // namespace

Outcome OperatorPlanner::plan(const PlanRequest& request) {
  for (const Solved& solved : solved_) {
    // The best plan within a budget is the best within any smaller one that it fits.
    if (request.budget_bytes <= solved.request.budget_bytes && is_same_problem(request, solved.request) &&
        budget_taken(request, solved.plan) <= request.budget_bytes) {
      return solved.plan;
    }
  }
  Outcome outcome = ask_driver(request);
  if (const auto* plan = std::get_if<OperatorPlan>(&outcome)) solved_.push_back({request, *plan});
  return outcome;
}

std::vector<Operator> variants_of(const Graph& graph, const Operator& op) {
  const auto* conv = std::get_if<ConvAttributes>(&op.attributes);
  if (conv == nullptr) return {op};
  std::vector<Operator> variants;
  const auto add = [&](Algorithm algorithm) -> Operator& {
    std::get<ConvAttributes>(variants.emplace_back(op).attributes).algorithm = algorithm;
    return variants.back();
  };
  if (conv->algorithm != Algorithm::winograd) add(Algorithm::direct).transformed_filter.reset();
  if (may_use_winograd(graph, op)) {
    add(Algorithm::winograd).inputs[1] = op.transformed_filter.value_or(op.inputs[1]);
  }
  return variants;
}

std::vector<Operator> tile_variants_of(const Graph& graph, const Operator& op) {
  std::vector<Operator> variants = variants_of(graph, op);
  if (!suits_winograd_on_tiles(op)) std::erase_if(variants, is_winograd);
  return variants;
}

bool driver_places(const Graph& graph, const Operator& variant, size_t operand) {
  if (is_winograd(variant)) return operand == 1 && variant.transformed_filter;
  return variant.is_matrix() && operand < 2 &&
         graph.cast_origin(variant.inputs[0]) != graph.cast_origin(variant.inputs[1]);
}

}  // namespace tilesim
