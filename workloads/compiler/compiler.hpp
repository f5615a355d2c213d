#pragma once

#include <memory>
#include <optional>

#include "workloads/compiler/partition.hpp"
#include "workloads/compiler/tile_program.hpp"

namespace tilesim {

/// Settles the partials that the workload leaves open, and adds the constants that are computed ahead of
/// time. A program declares those, so a stored one needs this too.
void prepare_for(const Architecture& arch, Graph& graph);

/// Plans a whole graph at once, and emits its sections one at a time so that the program is never all in
/// memory.
class Compiler {
 public:
  /// Throws an InputError for what no unit offers, and DoesNotFit.
  Compiler(const Graph& graph, const Architecture& arch);

  const std::vector<DramTensor>& dram_tensors() const { return dram_tensors_; }
  Decision decision(size_t operator_index) const;
  /// Of all the operators, with the transfers between their units.
  int64_t estimated_cycles() const;

  /// The load, each operator, and the store.
  size_t section_count() const { return graph_.operators.size() + 2; }
  Section section(size_t index) const;

 private:
  /// Returns which operators are left for the tiles.
  std::vector<bool> plan_in_dram(DramPlanner& dram_planner);
  int64_t lay_out_boundary();
  void lay_out_work_area(int64_t start);
  Section host_section(size_t index) const;

  const Graph& graph_;
  std::vector<Assignment> assignments_;
  std::vector<std::optional<DramPlan>> dram_plans_;  ///< None for an operator on the tiles.
  std::unique_ptr<TileProgram> tiles_;
  std::vector<DramTensor> dram_tensors_;
  std::vector<int64_t> dram_addresses_;     ///< For each value.
  std::vector<int64_t> scratch_addresses_;  ///< For each operator.
};

}  // namespace tilesim
