#pragma once

#include "isa/instructions.hpp"
#include "models/arch/architecture.hpp"
#include "models/cost/array_counters.hpp"
#include "models/cost/itemized.hpp"

namespace tilesim {

/// Prices what the machine has done. docs/energy-and-area.md gives the model.
class EnergyModel {
 public:
  explicit EnergyModel(const Architecture& arch);

  /// On one tile, for any instruction but a sync or a transfer.
  Joules of_instruction(const Operation& operation, int64_t cycles) const;
  Joules of_transfer(const Transfer& transfer) const;
  /// Of jobs like this one, without their DRAM.
  Joules of_array(const ArrayJob& job, const ArrayCounters& counters) const;
  /// The host's cycles are counted on the accelerators' clock.
  Joules of_the_rest(int64_t cycles, int64_t host_cycles, int64_t dram_bytes, int64_t link_bytes) const;

 private:
  double mac_pj(const MacRecord& mac, const Format& inputs, const Format& weights, int64_t depth) const;
  double sram_pj_per_byte(int64_t kib) const;
  Joules matrix_pj(const Matrix& matrix) const;
  Joules vector_pj(const Operation& operation, bool computes) const;

  const Architecture& arch_;
  const EnergyTable& table_;
  double area_mm2_;
};

}  // namespace tilesim
