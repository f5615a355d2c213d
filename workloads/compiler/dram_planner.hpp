#pragma once

#include <map>

#include "isa/array_registers.hpp"
#include "workloads/drivers/array/products.hpp"
#include "workloads/drivers/plan.hpp"

namespace tilesim {

/// An operator whose operands and results are in DRAM.
struct DramPlan {
  std::vector<ValueId> operands;  ///< What it reads, with the algorithm that was chosen.
  int64_t scratch_bytes = 0;
  int64_t estimated_cycles = 0;
  std::optional<BlockChoice> blocks;  ///< Of the array's first job.
  std::function<std::vector<Instruction>(const Bindings&)> emit;
};

/// Plans operators for the host alone, or for the host with the array. The graph must outlive the plans.
class DramPlanner {
 public:
  DramPlanner(const Graph& graph, const Architecture& arch) : graph_(graph), arch_(arch) {}

  /// The unit must offer the operator.
  DramPlan plan(const Operator& op, Unit unit);

 private:
  struct Blocked {
    std::optional<Blocking> blocking;
    int64_t cycles = 0;
  };

  std::optional<DramPlan> plan_variant(const Operator& variant, Unit unit, Staging staging);
  Blocked block(const Operator& variant, const Convolve& work);

  const Graph& graph_;
  const Architecture& arch_;
  std::map<JobRegisters, Blocked> solved_;
};

}  // namespace tilesim
