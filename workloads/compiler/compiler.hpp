#pragma once

#include "workloads/compiler/partition.hpp"

namespace tilesim {

/// Plans a whole graph at once, and binds its kernels one section at a time. The graph and the cache must
/// outlive it.
class Compiler {
 public:
  /// Throws an InputError if no unit supports an operator, and DoesNotFit if memory runs out.
  Compiler(const Graph& graph, PlanCache& cache);

  const std::vector<DramTensor>& dram_tensors() const { return dram_tensors_; }
  const Plan& plan_of(OperatorId index) const;
  Decision decision(OperatorId index) const;
  /// Returns the estimate for all operators, including the transfers between their units.
  int64_t estimated_cycles() const { return partition_.estimated_cycles(); }

  /// A program has a load section, a section for each operator, and a store section.
  size_t section_count() const { return graph_.operators.size() + 2; }
  Section section(size_t index) const;

 private:
  int64_t lay_out_boundary();
  /// Tells the host in which order the tiles want the axes of each streamed constant.
  void order_constants(const Draft& draft);
  void lay_out_work_area(int64_t start);
  Section host_section(size_t index) const;

  const Graph& graph_;
  Partition partition_;
  std::vector<DramTensor> dram_tensors_;
  std::vector<int64_t> dram_addresses_;     ///< The index is a ValueId.
  std::vector<int64_t> scratch_addresses_;  ///< The index is an OperatorId.
};

}  // namespace tilesim
