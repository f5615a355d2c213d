#include "workloads/drivers/shares/driver.hpp"

#include "workloads/drivers/shares/method.hpp"
#include "workloads/graph/vector_shapes.hpp"

namespace tilesim {
namespace {

std::vector<Method> methods_for(const PlanRequest& request) {
  if (is_elementwise(request.op)) return elementwise_methods(request);
  if (only_moves(request.op)) return moving_methods(request);
  return request.op.is<PoolAttributes>() ? pool_methods(request) : folding_methods(request);
}

OperatorPlan plan_of(const PlanRequest& request, Method method) {
  OperatorPlan plan{.result = std::move(method.result), .is_view = !method.write};
  for (const std::optional<Placement>& placement : request.placements) {
    plan.operands.push_back(placement.value());
  }
  const auto write = [&graph = request.graph, op = request.op, tiles = request.arch.tiles.count,
                      held = plan.operands, body = std::move(method.write)](const Bindings& bindings) {
    ShareWriter writer(graph, op, tiles, held, bindings);
    if (body) body(writer);
    return std::move(writer.code());
  };
  const CodeBuilder trial = write({.operands = std::vector<int64_t>(plan.operands.size())});
  plan.scratch_bytes = trial.scratch_bytes();
  plan.largest_scratch = trial.largest_buffer();
  plan.emit = [write](const Bindings& bindings) { return write(bindings).code(); };
  measure(request.arch, trial.code(), plan);
  return plan;
}

}  // namespace

Outcome plan_vector(const PlanRequest& request) {
  if (const std::optional<Shortfall> shortfall = hopeless(request)) return *shortfall;
  std::optional<OperatorPlan> fastest;
  std::optional<Shortfall> smallest;
  for (Method& method : methods_for(request)) {
    OperatorPlan plan = plan_of(request, std::move(method));
    const int64_t bytes = budget_taken(request, plan);
    if (bytes > request.budget_bytes) {
      if (!smallest || bytes < smallest->needed_bytes) smallest = {bytes, plan.largest_scratch};
    } else if (!fastest || plan.estimated_cycles < fastest->estimated_cycles) {
      fastest = std::move(plan);
    }
  }
  return fastest ? Outcome(std::move(*fastest)) : Outcome(smallest.value());
}

}  // namespace tilesim
