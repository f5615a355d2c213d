// Defines the request that the compiler sends to a driver, and the plan that the driver returns.
#pragma once

#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "models/arch/architecture.hpp"
#include "workloads/graph/graph.hpp"
#include "workloads/kernels/builder.hpp"

namespace tilesim {

/// A cast chain lists the formats that a constant goes through on the tiles, from the stored format to the
/// operand's. The casts run on the layout that the constant is given, including its padding.
using CastChain = std::vector<const Format*>;

int64_t chain_cycles(const TileConfig& tiles, const CastChain& chain, int64_t elements_per_tile);

/// The members after `op` concern only the tiles.
struct PlanRequest {
  const Architecture& arch;
  const Graph& graph;
  const Operator& op;  ///< A convolution's algorithm must already be chosen.
  /// Each operand has an entry. A constant that has no layout yet gets one from the driver.
  std::vector<std::optional<Layout>> layouts;
  std::vector<CastChain> chains;  ///< Each operand has a chain, which is empty if it has a layout.
  /// Each tile has this many bytes left for the result, the constants without a layout, scratch and code.
  int64_t budget_bytes = 0;
  /// This operator is the last use of these operands' buffers, and no other operand aliases them.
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

/// Returns whether the tiles' driver chooses this operand's layout, if it is a constant that has none yet.
bool driver_places(const Graph& graph, const Operator& variant, size_t operand);

/// Returns the operands' layouts, for a driver that chooses none itself.
std::vector<Layout> placed_operands(const PlanRequest& request);

/// Returns a log2 scale that is an argument of the kernel, so that no plan depends on its value.
inline Log2Scale scale_argument(const Graph& graph,
                                Log2Scale::Argument argument = Log2Scale::Argument::of_operator) {
  return {.checked = graph.check_log2_scale, .argument = argument};
}

/// A plan describes how one unit runs one operator.
struct Plan {
  std::shared_ptr<const Kernel> kernel;
  int64_t estimated_cycles = 0;
  std::optional<BlockChoice> blocks;  ///< The array's first job uses these block sizes.

  // The rest concerns only the tiles.
  int64_t code_bytes = 0;
  std::vector<Layout> operands;
  Layout result;  ///< All results have this layout.
  std::optional<PlanChoice> choice;
  /// The result reuses this operand's buffer, either as a view of it or by overwriting it.
  std::optional<size_t> reused_operand;
};

/// Builds a plan from a kernel, taking its cycles and its code size from the cost model.
Plan tile_plan(const Architecture& arch, Kernel kernel, std::vector<Layout> operands, Layout result);

/// Returns how many bytes of the request's budget the plan uses.
int64_t budget_taken(const PlanRequest& request, const Plan& plan);

/// A driver returns this when no plan fits the budget.
struct OutOfMemory {
  int64_t needed_bytes = 0;  ///< The smallest plan found needs a budget of this size.
  NamedBytes largest;
  bool is_lower_bound = false;  ///< No search ran, so `needed_bytes` is only a lower bound.
};

using Outcome = std::variant<Plan, OutOfMemory>;

/// Hands the operator to the tiles' driver for its kind.
Outcome plan_on_tiles(const PlanRequest& request);
/// Plans a contraction whose products run on the array, with the host doing the rest.
Outcome plan_on_array(const PlanRequest& request);
Plan plan_on_host(const PlanRequest& request);

/// Rejects, without a search, an operator that is far too large even when sharded evenly over all tiles.
std::optional<OutOfMemory> hopeless(const PlanRequest& request);

/// Returns the plan's cycles plus those of casting the constants whose layout the plan chooses.
int64_t cycles_with_casts(const PlanRequest& request, const Plan& plan);

}  // namespace tilesim
