// Defines the request that the compiler sends to a driver, and the plan that the driver returns.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "models/arch/architecture.hpp"
#include "workloads/drivers/division.hpp"
#include "workloads/graph/graph.hpp"
#include "workloads/kernels/builder.hpp"

namespace tilesim {

/// A cast chain lists the formats that a constant goes through on the tiles, from the stored format to the
/// operand's. The casts run on the layout that the constant is given, including its padding.
using CastChain = std::vector<const Format*>;

int64_t chain_cycles(const TileConfig& tiles, const CastChain& chain, int64_t elements_per_tile);

/// The planner and the machine go through each of an operator's steps, so their number is limited.
inline constexpr int64_t most_steps = 1 << 16;

/// Says where the tiles leave an operator's results.
enum class Destination {
  sram,
  dram,            ///< The driver chooses the order of the axes.
  row_major_dram,  ///< The host or the array reads the result.
};

/// Code and constants stay in SRAM for the whole run. So they have no budget, but a price in cycles.
struct Prices {
  double code_byte = 0;
  double constant_byte = 0;
  double hidden_share = 0;  ///< This part of the cycles that a prefetch could hide costs nothing.

  double of(double code_bytes, double constant_bytes) const {
    return code_byte * code_bytes + constant_byte * constant_bytes;
  }
  double credit_for(double prefetchable_cycles) const { return hidden_share * prefetchable_cycles; }
  auto operator<=>(const Prices&) const = default;
};

/// The members after `op` concern only the tiles, but for the last.
struct PlanRequest {
  const Architecture& arch;
  const Graph& graph;
  const Operator& op;  ///< A convolution's algorithm must already be chosen.
  /// Each operand has an entry. A constant that has no layout yet gets one from the driver.
  std::vector<std::optional<Layout>> layouts;
  std::vector<CastChain> chains;  ///< Each operand has a chain, which is empty if it has a layout.
  /// Each tile has this many bytes left for the results and for scratch.
  int64_t budget_bytes = 0;
  /// This operator is the last use of these operands' buffers, and no other operand aliases them.
  std::vector<size_t> last_uses;
  /// These say whether a contraction's input and its weights are constants, or casts of constants.
  std::array<bool, 2> are_constant{};
  Destination destination = Destination::sram;
  Overlap overlap = Overlap::none;
  Prices prices;
  /// The best plan may leave a layout that suits its readers badly. This asks for the one that comes so many
  /// places behind it, or else for the last that fits.
  size_t rank = 0;
  bool fetches_from_tiles = false;  ///< The DMA also brings a contraction the operands that are in SRAM.
  /// This concerns only the array. These operands and results lie in its activation buffer.
  std::vector<Symbol> buffered;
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
  int64_t prefetchable_cycles = 0;  ///< The plan is this much faster if its leading loads are done already.
  /// The searches add these, to avoid a plan that wastes energy and gains little.
  int64_t penalty_cycles = 0;
  int64_t code_bytes = 0;
  int64_t constant_bytes = 0;  ///< The constants whose layout the driver chose take this much of a tile.
  std::vector<Layout> operands;
  Layout result;  ///< All results have this layout, but for their tables.
  std::optional<PlanChoice> choice;
  std::optional<Division> division;
  bool is_forced_by_habit = false;  ///< tiles.stationary_constants has fixed the order of the operands.
  /// The result reuses this operand's buffer, either as a view of it or by overwriting it.
  std::optional<size_t> reused_operand;
  std::vector<Layout> tables;

  const Layout& layout_of_result(size_t index) const {
    return index == 0 || tables.empty() ? result : tables[index - 1];
  }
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

/// A planner serves requests that differ only in budget, prices and rank, and keeps what it has worked out.
/// Its answer depends on the request alone.
using Planner = std::function<Outcome(const PlanRequest&)>;

/// Returns a planner of the tiles' driver for the operator's kind.
Planner tile_planner(const Operator& op);
/// Plans an operator for the array and its output stage, with the host doing the rest.
Outcome plan_on_array(const PlanRequest& request);
Plan plan_on_host(const PlanRequest& request);

/// Rejects, without a search, a result that is too large even when sharded evenly over all tiles, and
/// over the most steps if it is stored.
std::optional<OutOfMemory> hopeless(const PlanRequest& request);

/// Returns the plan's cycles and its penalty, plus those of casting the constants whose layout it chooses.
int64_t cycles_with_casts(const PlanRequest& request, const Plan& plan);
/// Returns what planners minimise: those cycles, and the price of the SRAM that the plan takes for good.
double priced_cycles(const PlanRequest& request, const Plan& plan);

/// Returns whichever outcome is better: a plan before none, then the lower price or the smaller need. The
/// first wins a tie.
Outcome better_of(const PlanRequest& request, Outcome first, Outcome second);

/// Returns the plan if it fits the budget, or else what it needs.
Outcome if_it_fits(const PlanRequest& request, Plan plan);

/// Returns the layout in DRAM for a result that the tiles compute in this layout.
Layout stored_layout(const PlanRequest& request, const Layout& on_tiles);

}  // namespace tilesim
