#pragma once

#include <unordered_map>

#include "workloads/drivers/plan.hpp"

namespace tilesim {

/// A planned operator has a fixed algorithm, which decides the operands that it reads.
struct PlannedOperator {
  std::vector<ValueId> operands;
  Plan plan;
};

/// Appends the plan's kernel, bound to the operator's scales, its scratch, and its values' `addresses`.
void bind_operator(const Operator& op, const PlannedOperator& planned, const std::vector<int64_t>& addresses,
                   int64_t scratch_address, std::vector<Instruction>& code);

/// Passes each request to its unit's driver, unless an equivalent one was planned before. A cache may serve
/// several versions of a workload on one architecture.
class PlanCache {
 public:
  Outcome plan(Unit unit, const PlanRequest& request);

  /// Plans the fastest variant on the host or the array, which must support the operator. Throws DoesNotFit.
  PlannedOperator plan_in_dram(Unit unit, const Architecture& arch, const Graph& graph, const Operator& op);

  /// Within one attempt at a graph, a plan also serves any smaller budget that it fits. Across attempts it
  /// serves only the budget that it was made for, so that no attempt's result depends on the others.
  void begin_attempt() { ++attempt_; }

  int64_t driver_calls() const { return driver_calls_; }

 private:
  /// The key holds everything that a driver may look at, except the budget and the names in its messages.
  struct Key {
    Unit unit;
    Meaning meaning;
    std::vector<uint64_t> number_bits;  ///< These tell -0 from +0, which the meaning takes as equal.
    bool checks_log2_scale;
    std::vector<std::string_view> operand_names;
    std::vector<std::pair<TensorType, std::optional<Quantization>>> operands;
    std::tuple<const Format*, Algorithm, bool> mapping;
    std::tuple<WinogradAttributes, std::optional<PlanChoice>, std::optional<BlockChoice>> hints;
    std::vector<std::optional<Layout>> layouts;
    std::vector<CastChain> chains;
    std::vector<size_t> last_uses;
    std::array<bool, 2> are_constant;

    bool operator==(const Key&) const = default;
  };

  struct Hash {
    size_t operator()(const Key& key) const;
  };

  struct Entry {
    int64_t budget_bytes;
    int64_t attempt;
    Plan plan;
  };

  static Key key_of(Unit unit, const PlanRequest& request);

  std::unordered_map<Key, std::vector<Entry>, Hash> entries_;
  int64_t attempt_ = 0;
  int64_t driver_calls_ = 0;
};

}  // namespace tilesim
