#pragma once

#include "isa/program.hpp"
#include "workloads/compiler/sram_planner.hpp"

namespace tilesim {

/// Plans the operators that run on the tiles together, along with the transfers between the tiles and DRAM.
class TileProgram {
 public:
  /// `on_tiles` has an entry for each operator, and `dram_addresses` and `streamed` one for each value. A
  /// streamed constant is read from DRAM when it is needed. Throws DoesNotFit.
  TileProgram(const Graph& graph, const Architecture& arch, PlanCache& cache,
              const std::vector<bool>& on_tiles, std::vector<int64_t> dram_addresses,
              std::vector<bool> streamed);

  /// Returns the estimate for the tiles' operators, including their cross-device copies.
  int64_t estimated_cycles() const;
  /// Returns the names of the streamed constants that the operator reads.
  Names streamed_by(size_t operator_index) const;

  const Plan& plan_of(size_t operator_index) const {
    return plan_.operators[positions_[operator_index]].plan;
  }
  Section load_section() const { return load_section(plan_); }
  Section operator_section(size_t operator_index) const;
  Section store_section() const { return store_section(plan_); }

 private:
  void extract(const Graph& graph, const std::vector<bool>& on_tiles);
  std::vector<bool> mark_streamed();
  std::vector<std::vector<ValueId>> loads_of(const SramPlan& plan) const;
  void add_exchange(const SramPlan& plan, const std::vector<ValueId>& ids, Transfer::Route route,
                    std::vector<Instruction>& code) const;
  Section load_section(const SramPlan& plan) const;
  Section store_section(const SramPlan& plan) const;
  std::vector<Instruction> cross_device_copies(const SramPlan& plan) const;
  int64_t transfer_code_bytes(const SramPlan& plan) const;

  const Architecture& arch_;
  std::vector<int64_t> dram_addresses_;
  std::vector<bool> streamed_;
  Graph graph_;  ///< This copy has all the values but none of their data, and only the tiles' operators.
  std::vector<size_t> positions_;  ///< This maps an operator's index in the whole graph to that in `graph_`.
  // For each operator, these list the results that are loaded from DRAM before it, and stored there after it.
  std::vector<std::vector<ValueId>> loads_;
  std::vector<std::vector<ValueId>> stores_;
  SramPlan plan_;
};

}  // namespace tilesim
