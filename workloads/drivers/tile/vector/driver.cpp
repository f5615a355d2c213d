#include "workloads/drivers/tile/vector/driver.hpp"

#include "workloads/drivers/tile/vector/strategy.hpp"

namespace tilesim {
namespace {

constexpr int64_t most_vector_steps = 16;

std::vector<Strategy> strategies_for(const PlanRequest& request, int64_t steps) {
  const auto in_one_step = [&](auto strategies) {
    return steps == 1 ? strategies(request) : std::vector<Strategy>();
  };
  switch (request.op.family()) {
    case Family::elementwise:
      return elementwise_strategies(request, steps);
    case Family::pool:
      return pool_strategies(request, steps);
    case Family::cast:
      return in_one_step(block_cast_strategies);
    case Family::reduction:
      return in_one_step(reduction_strategies);
    case Family::movement:
      return in_one_step(reindex_strategies);
    case Family::matrix:
    case Family::hbc:
      break;
  }
  unreachable("the operator has a driver of its own");
}

OperatorPlan plan_of(const PlanRequest& request, Strategy strategy) {
  OperatorPlan plan{.operands = placed_operands(request),
                    .result = std::move(strategy.result),
                    .reused_operand = strategy.reused_operand};
  const auto emit = [&graph = request.graph, op = request.op, tiles = request.arch.tiles.count,
                     held = plan.operands, body = std::move(strategy.emit)](const Bindings& bindings) {
    TileEmitter emitter(graph, op, tiles, held, bindings);
    if (body) body(emitter);
    return std::move(emitter.code());
  };
  const CodeBuilder trial = emit({.operands = std::vector<int64_t>(plan.operands.size())});
  plan.scratch_bytes = trial.scratch_bytes();
  plan.largest_scratch = trial.largest_buffer();
  plan.emit = [emit](const Bindings& bindings) { return emit(bindings).code(); };
  measure(request.arch, trial.code(), plan);
  return plan;
}

}  // namespace

Outcome plan_vector(const PlanRequest& request) {
  if (const std::optional<OutOfMemory> out_of_memory = hopeless(request)) return *out_of_memory;
  std::optional<OperatorPlan> fastest;
  std::optional<OutOfMemory> smallest;
  for (int64_t steps = 1; steps <= most_vector_steps && !fastest; steps *= 2) {
    for (Strategy& strategy : strategies_for(request, steps)) {
      OperatorPlan plan = plan_of(request, std::move(strategy));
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
