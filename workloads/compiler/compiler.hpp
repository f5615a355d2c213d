#pragma once

#include <memory>
#include <optional>

#include "workloads/compiler/partition.hpp"
#include "workloads/compiler/tile_program.hpp"

namespace tilesim {

/// Plans a whole graph at once, and binds its kernels one section at a time. The graph must outlive it.
class Compiler {
 public:
  /// Throws an InputError for what no unit offers, and DoesNotFit.
  Compiler(const Graph& graph, const Architecture& arch, PlanCache& cache);

  const std::vector<DramTensor>& dram_tensors() const { return dram_tensors_; }
  const Plan& plan_of(OperatorId index) const;
  Decision decision(OperatorId index) const;
  /// Of all the operators, with the transfers between their units.
  int64_t estimated_cycles() const;

  /// The load, each operator, and the store.
  size_t section_count() const { return graph_.operators.size() + 2; }
  Section section(size_t index) const;

 private:
  /// Returns which operators are left for the tiles.
  std::vector<bool> plan_in_dram(const Architecture& arch, PlanCache& cache);
  int64_t lay_out_boundary();
  void lay_out_work_area(int64_t start);
  Section host_section(size_t index) const;

  const Graph& graph_;
  std::vector<Assignment> assignments_;
  std::vector<std::optional<PlannedOperator>> dram_plans_;  ///< None for an operator on the tiles.
  std::unique_ptr<TileProgram> tiles_;
  std::vector<DramTensor> dram_tensors_;
  std::vector<int64_t> dram_addresses_;     ///< For each value.
  std::vector<int64_t> scratch_addresses_;  ///< For each operator.
};

}  // namespace tilesim
