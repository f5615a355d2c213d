#include "workloads/drivers/tile/vector/driver.hpp"

#include "workloads/drivers/tile/vector/strategy.hpp"

namespace tilesim {
namespace {

constexpr int64_t most_vector_steps = 16;

std::vector<Method> methods_for(const PlanRequest& request, int64_t steps) {
  const auto in_one_step = [&](auto methods) {
    return steps == 1 ? methods(request) : std::vector<Method>();
  };
  switch (request.op.family()) {
    case Family::elementwise:
      return elementwise_methods(request, steps);
    case Family::pool:
      return pool_methods(request, steps);
    case Family::cast:
      return in_one_step(block_cast_methods);
    case Family::reduction:
      return in_one_step(folding_methods);
    case Family::movement:
      return in_one_step(moving_methods);
    case Family::matrix:
    case Family::hbc:
      break;
  }
  unreachable("the operator has a driver of its own");
}

OperatorPlan plan_of(const PlanRequest& request, Method method) {
  OperatorPlan plan{.operands = placed_operands(request),
                    .result = std::move(method.result),
                    .reused_operand = method.reused_operand};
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
  for (int64_t steps = 1; steps <= most_vector_steps && !fastest; steps *= 2) {
    for (Method& method : methods_for(request, steps)) {
      OperatorPlan plan = plan_of(request, std::move(method));
      const int64_t bytes = budget_taken(request, plan);
      if (bytes > request.budget_bytes) {
        if (!smallest || bytes < smallest->needed_bytes) smallest = {bytes, plan.largest_scratch};
      } else if (!fastest || plan.estimated_cycles < fastest->estimated_cycles) {
        fastest = std::move(plan);
      }
    }
  }
  return fastest ? Outcome(std::move(*fastest)) : Outcome(smallest.value());
}

}  // namespace tilesim
