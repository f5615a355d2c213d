// What the compiler asks of a driver, and what it gets.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "models/arch/architecture.hpp"
#include "workloads/graph/graph.hpp"
#include "workloads/kernels/builder.hpp"

namespace tilesim {

/// The formats that a constant goes through on the tiles, from the stored one to the operand's. Its casts run
/// wherever the constant is put, over its padding too.
using CastChain = std::vector<const Format*>;

int64_t chain_cycles(const TileConfig& tiles, const CastChain& chain, int64_t elements_per_tile);

/// The members after `op` concern only the tiles.
struct PlanRequest {
  const Architecture& arch;
  const Graph& graph;
  const Operator& op;  ///< A convolution must have settled on its algorithm.
  /// Each operand has an entry. A constant that has no layout yet gets one from the driver.
  std::vector<std::optional<Layout>> layouts;
  std::vector<CastChain> chains;  ///< Each operand has an entry, which is empty if it has a layout.
  /// A tile has this much left for the result, those constants, scratch and code.
  int64_t budget_bytes = 0;
  /// Nothing needs the bytes of these operands after the operator, and no other operand shares them.
  std::vector<size_t> last_uses;
  /// These say whether a contraction's input and its weights are constants, or casts of constants.
  std::array<bool, 2> are_constant{};
};

/// Returns `PlanRequest::are_constant` for the operator.
inline std::array<bool, 2> constant_sides(const Graph& graph, const Operator& op) {
  if (!op.is_contraction() || op.algorithm() == Algorithm::winograd) return {};
  return {graph.is_constant(graph.cast_origin(op.operands[0])),
          graph.is_constant(graph.cast_origin(op.operands[1]))};
}

/// Returns the operands' layouts, for a driver that chooses none itself.
std::vector<Layout> placed_operands(const PlanRequest& request);

/// Returns a log2 scale that is an argument of the kernel, so that no plan depends on its value.
inline Log2Scale scale_argument(const Graph& graph,
                                Log2Scale::Argument argument = Log2Scale::Argument::of_operator) {
  return {.checked = graph.check_log2_scale, .argument = argument};
}

/// A plan is how one unit runs one operator.
struct Plan {
  std::shared_ptr<const Kernel> kernel;
  int64_t estimated_cycles = 0;
  std::optional<BlockChoice> blocks;  ///< These are the blocks of the array's first job.

  // The rest concerns only the tiles.
  int64_t code_bytes = 0;
  std::vector<Layout> operands;
  Layout result;  ///< All results have this layout.
  std::optional<PlanChoice> choice;
  /// The result is this operand's own bytes: a view of them, or written over them.
  std::optional<size_t> reused_operand;
};

/// Costs the kernel's instructions, for the plan's cycles and its code size.
Plan tile_plan(const Architecture& arch, Kernel kernel, std::vector<Layout> operands, Layout result);

/// How much of the request's budget the plan takes.
int64_t budget_taken(const PlanRequest& request, const Plan& plan);

/// No plan fits the budget.
struct OutOfMemory {
  int64_t needed_bytes = 0;  ///< Of the budget, by the smallest plan found.
  NamedBytes largest;
  bool is_lower_bound = false;  ///< Nothing was searched.
};

using Outcome = std::variant<Plan, OutOfMemory>;

/// Refuses without a search what would be far too much even in equal shares on all tiles.
std::optional<OutOfMemory> hopeless(const PlanRequest& request);

/// With the casts of the constants that the plan places.
int64_t cycles_with_casts(const PlanRequest& request, const Plan& plan);

}  // namespace tilesim
