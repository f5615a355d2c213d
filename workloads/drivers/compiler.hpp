#pragma once

#include "isa/program.hpp"
#include "workloads/drivers/graph_planner.hpp"

namespace tilesim {

/// Plans a whole graph at once, and emits its sections one at a time so that the program is never all in
/// memory.
class Compiler {
 public:
  /// Throws an InputError for what the tiles do not offer, and DoesNotFit.
  Compiler(const Graph& graph, const Architecture& arch);

  const std::vector<DramTensor>& dram_tensors() const { return dram_tensors_; }
  const OperatorPlan& plan_of(size_t operator_index) const { return plan_.operators[operator_index]; }

  /// The load, each operator, and the store.
  size_t section_count() const { return graph_.operators.size() + 2; }
  Section section(size_t index) const;

 private:
  void lay_out_dram();
  Transfer host_transfer(const GraphPlan& plan, ValueId id, Transfer::Route route) const;
  Section load_section(const GraphPlan& plan) const;
  Section store_section(const GraphPlan& plan) const;
  Section operator_section(size_t index) const;

  const Graph& graph_;
  const Architecture& arch_;
  std::vector<DramTensor> dram_tensors_;
  std::vector<int64_t> dram_addresses_;  ///< For each value.
  GraphPlan plan_;
};

}  // namespace tilesim
