#include "workloads/compiler/tiles/draft.hpp"

#include <limits>

namespace tilesim {
namespace {

void plan_cast_of_constant(const TileGraph& graph, Step& step, std::vector<const Layout*>& layouts) {
  TileQuery query{step.variant->signature};
  for (const ValueId id : step.op().operands) {
    if (layouts[id] == nullptr) {
      layouts[id] = graph.use(id).memory == Memory::dram ? graph.stored_layout(id) : graph.even_layout(id);
    }
    query.layouts.push_back(layouts[id]);
    query.chains.emplace_back();
  }
  // The cast has only one plan. Whether it fits shows when the draft gets its addresses.
  step.plan = graph.cache()
                  .plan_on_tiles(graph.graph(), step.op(), query, std::numeric_limits<int64_t>::max(), {})
                  .plan;
  layouts[step.op().result()] = step.plan->results.front();
}

}  // namespace

Draft draft_of(const TileGraph& graph, std::vector<Step> steps) {
  const size_t values = graph.graph().values.size();
  Draft draft{std::move(steps), std::vector<const Layout*>(values), first_axes(values)};
  std::vector<const Layout*>& layouts = draft.layouts;
  for (const Step& step : draft.steps) {
    if (step.plan == nullptr) continue;
    const Operator& op = step.op();
    for (size_t operand = 0; operand < op.operands.size(); ++operand) {
      const ValueId id = op.operands[operand];
      const ValueId origin = graph.use(id).origin;
      if (layouts[id] == nullptr && layouts[origin] == nullptr) {
        layouts[origin] = step.plan->operands[operand];
      }
      layouts[id] = step.plan->operands[operand];
    }
    for (size_t index = 0; index < op.results.size(); ++index) {
      layouts[op.results[index]] = step.plan->results[index];
    }
    if (const auto reused = step.plan->plan.reused_operand) {
      draft.owners[op.result()] = draft.owners[op.operands[*reused]];
    }
  }
  for (Step& step : draft.steps) {
    if (step.plan == nullptr) plan_cast_of_constant(graph, step, layouts);
  }
  return draft;
}

}  // namespace tilesim
