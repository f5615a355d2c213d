#include "workloads/drivers/operator_plan.hpp"

#include "models/arch/compute_cost.hpp"
#include "models/arch/section_cost.hpp"

namespace tilesim {

int64_t chain_cycles(const TileConfig& tiles, const CastChain& chain, int64_t elements_per_tile) {
  int64_t cycles = 0;
  for (size_t i = 1; i < chain.size(); ++i) {
    cycles += cast_cycles(tiles, *chain[i - 1], *chain[i], elements_per_tile);
  }
  return cycles;
}

void measure(const Architecture& arch, OperatorPlan& plan) {
  const SectionCost cost =
      section_cost(arch, plan.emit({.operands = std::vector<int64_t>(plan.operands.size())}));
  plan.code_bytes = cost.most_code_bytes();
  plan.estimated_cycles = cost.estimated_cycles;
}

int64_t budget_taken(const PlanRequest& request, const OperatorPlan& plan) {
  const auto share = [&](ValueId id, const Placement& placement) {
    return buffer_bytes(placement.elements_per_tile, *request.graph.type_of(id).format);
  };
  int64_t bytes = plan.scratch_bytes + plan.code_bytes + share(request.op.result, plan.result);
  const std::vector<ValueId> operands = request.op.operands();
  for (size_t index = 0; index < operands.size(); ++index) {
    if (!request.placements[index]) bytes += share(operands[index], plan.operands[index]);
  }
  return bytes;
}

}  // namespace tilesim
