#include "workloads/drivers/plan.hpp"

#include "models/cost/section_cost.hpp"
#include "models/cost/vector_cost.hpp"
#include "support/arithmetic.hpp"

namespace tilesim {

int64_t chain_cycles(const TileConfig& tiles, const CastChain& chain, int64_t elements_per_tile) {
  int64_t cycles = 0;
  for (size_t i = 1; i < chain.size(); ++i) {
    cycles += tiles.dispatch_cycles + cast_cycles(tiles, *chain[i - 1], *chain[i], elements_per_tile);
  }
  return cycles;
}

bool driver_places(const Graph& graph, const Operator& variant, size_t operand) {
  if (variant.algorithm() == Algorithm::winograd) return operand == 1 && variant.mapping.transformed_filter;
  return variant.is_contraction() && operand < 2 &&
         graph.cast_origin(variant.operands[0]) != graph.cast_origin(variant.operands[1]);
}

std::vector<Layout> placed_operands(const PlanRequest& request) {
  std::vector<Layout> operands;
  for (const std::optional<Layout>& layout : request.layouts) {
    operands.push_back(layout.value());
  }
  return operands;
}

Plan tile_plan(const Architecture& arch, Kernel kernel, std::vector<Layout> operands, Layout result) {
  const SectionCost cost = section_cost(arch, kernel.code);
  return {std::make_shared<const Kernel>(std::move(kernel)),
          cost.estimated_cycles,
          std::nullopt,
          cost.most_code_bytes(),
          std::move(operands),
          std::move(result)};
}

int64_t budget_taken(const PlanRequest& request, const Plan& plan) {
  const auto shard = [&](ValueId id, const Layout& layout) {
    return buffer_bytes(layout.elements_per_tile, *request.graph.type_of(id).format);
  };
  int64_t bytes = plan.kernel->scratch_bytes + plan.code_bytes;
  for (const ValueId id : request.op.results) bytes += plan.reused_operand ? 0 : shard(id, plan.result);
  const std::vector<ValueId>& operands = request.op.operands;
  for (size_t index = 0; index < operands.size(); ++index) {
    if (!request.layouts[index]) bytes += shard(operands[index], plan.operands[index]);
  }
  return bytes;
}

std::optional<OutOfMemory> hopeless(const PlanRequest& request) {
  constexpr int64_t hopeless_factor = 16;
  const auto shard = [&](ValueId id) {
    return ceil_div(request.graph.type_of(id).bytes(), request.arch.tiles.count);
  };
  int64_t bytes = shard(request.op.result());
  for (size_t input = 0; input < request.op.inputs().size(); ++input) {
    bytes += request.layouts[input] ? 0 : shard(request.op.operands[input]);
  }
  if (std::max(bytes, -request.budget_bytes) <= hopeless_factor * request.arch.tiles.sram_bytes()) {
    return std::nullopt;
  }
  return OutOfMemory{.needed_bytes = bytes, .is_lower_bound = true};
}

int64_t cycles_with_casts(const PlanRequest& request, const Plan& plan) {
  int64_t cycles = plan.estimated_cycles;
  for (size_t input = 0; input < request.chains.size(); ++input) {
    cycles += chain_cycles(request.arch.tiles, request.chains[input], plan.operands[input].elements_per_tile);
  }
  return cycles;
}

}  // namespace tilesim
