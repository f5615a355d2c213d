#pragma once

#include "isa/program.hpp"
#include "workloads/compiler/sram_planner.hpp"

namespace tilesim {

/// The operators that run on the tiles, planned together, with the transfers between the tiles and DRAM.
class TileProgram {
 public:
  /// `on_tiles` is for each operator, and the other two for each value. A constant that is `streamed` comes
  /// from DRAM when it is needed. Throws DoesNotFit.
  TileProgram(const Graph& graph, const Architecture& arch, PlanCache& cache,
              const std::vector<bool>& on_tiles, std::vector<int64_t> dram_addresses,
              std::vector<bool> streamed);

  /// Of all its operators, with their loads and stores.
  int64_t estimated_cycles() const;
  /// The streamed constants that the operator reads.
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
  Graph graph_;  ///< With all the values but none of their data, and only the tiles' operators.
  std::vector<size_t> positions_;  ///< Of each of the whole graph's operators among those.
  // The results that come from DRAM before each operator, and those that go there after it.
  std::vector<std::vector<ValueId>> loads_;
  std::vector<std::vector<ValueId>> stores_;
  SramPlan plan_;
};

}  // namespace tilesim
