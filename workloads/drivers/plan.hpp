// What the compiler asks of a driver, and what it gets.
#pragma once

#include <functional>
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

struct PlanRequest {
  const Architecture& arch;
  const Graph& graph;
  const Operator& op;
  /// One for each of op.operands(). A constant that lies nowhere yet has none, and the driver chooses.
  std::vector<std::optional<Layout>> layouts;
  std::vector<CastChain> chains;  ///< Likewise; empty for an operand that is placed.
  /// What a tile has left for the result, those constants, scratch buffers and code.
  int64_t budget_bytes;
  /// The operands whose bytes nothing needs after this operator, and that are no other operand's too.
  std::vector<size_t> last_uses;
};

/// For a driver that places nothing itself.
std::vector<Layout> placed_operands(const PlanRequest& request);

/// What is settled only after the whole graph is planned. No plan depends on it.
struct Bindings {
  std::vector<int64_t> operands;  ///< Addresses, as are the next three.
  int64_t result = 0;
  int64_t second_result = 0;
  int64_t scratch = 0;
  int64_t literal_scale = 0;
  bool check_scale = true;
  int64_t cast_scale = 0;  ///< Of a fused cast.
};

/// `addresses` is for each value.
Bindings bindings_of(const Graph& graph, const Operator& op, const std::vector<ValueId>& operands,
                     const std::vector<int64_t>& addresses, int64_t scratch);

struct OperatorPlan {
  std::vector<Layout> operands;
  Layout result;  ///< A second result lies alike.

  int64_t scratch_bytes = 0;
  NamedBytes largest_scratch;
  int64_t code_bytes = 0;
  int64_t estimated_cycles = 0;
  std::optional<PlanChoice> choice;
  std::function<std::vector<Instruction>(const Bindings&)> emit;
  /// The result is this operand's own bytes: a view of them, or written over them.
  std::optional<size_t> reused_operand;
};

/// Fills in the code size and the estimate, by costing what the plan emits.
void measure(const Architecture& arch, OperatorPlan& plan);
void measure(const Architecture& arch, const std::vector<Instruction>& emitted, OperatorPlan& plan);

/// How much of the request's budget the plan takes.
int64_t budget_taken(const PlanRequest& request, const OperatorPlan& plan);

/// No plan fits the budget.
struct OutOfMemory {
  int64_t needed_bytes = 0;  ///< Of the budget, by the smallest plan found.
  NamedBytes largest;
  bool is_lower_bound = false;  ///< Nothing was searched.
};

using Outcome = std::variant<OperatorPlan, OutOfMemory>;

/// Refuses without a search what would be far too much even in equal shares on all tiles.
std::optional<OutOfMemory> hopeless(const PlanRequest& request);

/// With the casts of the constants that the plan places.
int64_t cycles_with_casts(const PlanRequest& request, const OperatorPlan& plan);

}  // namespace tilesim
