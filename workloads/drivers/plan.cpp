#include "workloads/drivers/plan.hpp"

#include <fmt/format.h>

#include "models/cost/section_cost.hpp"
#include "models/cost/vector_cost.hpp"
#include "support/arithmetic.hpp"
#include "workloads/kernels/view.hpp"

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
  if (variant.is<GatherAttributes>()) return operand == 0 && variant.operands[0] != variant.operands[1];
  if (variant.is<UpdateAttributes>()) return operand == 0;
  const auto is_table = [&](const PerTable<std::string_view>& names) {
    return std::count(names.items.begin(), names.items.end(), variant.operand_names[operand]) > 0;
  };
  return variant.is_contraction() &&
         (operand < 2 || std::any_of(operand_name::tables.begin(), operand_name::tables.end(), is_table)) &&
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
  Plan plan{.estimated_cycles = cost.estimated_cycles,
            .code_bytes = cost.most_code_bytes(),
            .operands = std::move(operands),
            .result = std::move(result)};
  if (kernel.leading_loads > 0 && arch.tiles.prefetches()) {
    const std::vector rest(kernel.code.begin() + kernel.leading_loads, kernel.code.end());
    plan.prefetchable_cycles = cost.estimated_cycles - section_cost(arch, rest).estimated_cycles;
  }
  plan.kernel = std::make_shared<const Kernel>(std::move(kernel));
  return plan;
}

int64_t budget_taken(const PlanRequest& request, const Plan& plan) {
  int64_t bytes = plan.kernel->scratch_bytes;
  if (plan.reused_operand || plan.result.in_dram) return bytes;
  for (size_t index = 0; const ValueId id : request.op.results) {
    bytes += buffer_bytes(plan.layout_of_result(index++).elements_per_tile,
                          *request.graph.stored_type_of(id).format);
  }
  return bytes;
}

std::optional<OutOfMemory> hopeless(const PlanRequest& request) {
  if (!request.last_uses.empty() ||
      request.op.is<ReshapeAttributes, TransposeAttributes, UpdateAttributes>()) {
    return std::nullopt;
  }
  const int64_t parts =
      request.arch.tiles.count * (request.destination == Destination::sram ? 1 : most_steps);
  const int64_t bytes = ceil_div(request.graph.stored_type_of(request.op.result()).bytes(), parts);
  if (bytes <= request.budget_bytes) return std::nullopt;
  return OutOfMemory{bytes, {fmt::format("tensor '{}'", request.op.name), bytes}, true};
}

int64_t cycles_with_casts(const PlanRequest& request, const Plan& plan) {
  int64_t cycles = plan.estimated_cycles + plan.penalty_cycles;
  for (size_t input = 0; input < request.chains.size(); ++input) {
    cycles += chain_cycles(request.arch.tiles, request.chains[input], plan.operands[input].elements_per_tile);
  }
  return cycles;
}

double priced_cycles(const PlanRequest& request, const Plan& plan) {
  return real(cycles_with_casts(request, plan)) - request.prices.credit_for(real(plan.prefetchable_cycles)) +
         request.prices.of(real(plan.code_bytes), real(plan.constant_bytes));
}

Outcome better_of(const PlanRequest& request, Outcome first, Outcome second) {
  const auto rank = [&](const Outcome& outcome) {
    const auto* plan = std::get_if<Plan>(&outcome);
    return plan != nullptr ? std::pair(false, priced_cycles(request, *plan))
                           : std::pair(true, real(std::get<OutOfMemory>(outcome).needed_bytes));
  };
  return rank(second) < rank(first) ? std::move(second) : std::move(first);
}

Outcome if_it_fits(const PlanRequest& request, Plan plan) {
  const int64_t bytes = budget_taken(request, plan);
  if (bytes <= request.budget_bytes) return plan;
  const NamedBytes result{fmt::format("tensor '{}'", request.op.name), bytes - plan.kernel->scratch_bytes};
  return OutOfMemory{bytes, std::max(plan.kernel->largest_buffer, result)};
}

Layout stored_layout(const PlanRequest& request, const Layout& on_tiles) {
  if (request.destination == Destination::row_major_dram) return row_major_in_dram(extents_of(on_tiles));
  return dram_layout(extents_of(on_tiles), local_view(on_tiles, 0, formats::int8).memory_order());
}

}  // namespace tilesim
