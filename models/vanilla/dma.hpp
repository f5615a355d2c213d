#pragma once

#include <optional>
#include <systemc>
#include <vector>

#include "models/cost/array_counters.hpp"
#include "models/memory/clock.hpp"
#include "models/vanilla/buffers.hpp"
#include "models/vanilla/memory_bus.hpp"

namespace tilesim {

/// Moves blocks between memory and the banks, one burst at a time: the operands of the output stage, the
/// input, the filter, and then the result, which passes through that stage. A burst's latency overlaps the
/// next.
class Dma : public sc_core::sc_module {
 public:
  Dma(const sc_core::sc_module_name& name, const Architecture& arch, const Clock& clock, MemoryBus& bus,
      DoubleBuffers& buffers, ArrayCounters& counters);

  /// The job must last until the phase is done or cancelled.
  void start(const ArrayJob& job, const std::optional<Block>& to_load, const std::optional<Block>& to_store,
             int64_t cycle);
  /// Drops what has not been sent. A transaction that is under way ends first, as TLM-2.0 demands.
  void cancel();

  /// This event fires when the loads have arrived and the store has been sent, or after a bus error.
  const sc_core::sc_event& done() const { return done_; }
  int64_t done_cycle() const { return done_cycle_; }
  /// Returns the cycle in which memory confirms the last store.
  int64_t stored_cycle() const { return stored_cycle_; }
  bool had_bus_error() const { return had_bus_error_; }

 private:
  SC_HAS_PROCESS(Dma);

  struct Phase {
    const ArrayJob* job;
    std::optional<Block> to_load;
    std::optional<Block> to_store;
    int64_t cycle;
  };

  /// Moves one tensor's part of a block from or to `local`, once the bus is free. Returns whether it took the
  /// bus.
  bool move(const ArrayJob& job, const Block& block, ArrayOperand operand, std::byte* local);
  void send(const Phase& phase);
  void load(const Phase& phase, ArrayOperand operand);
  std::vector<std::byte> results_of(const ArrayJob& job, const Block& block);
  void store(const Phase& phase);
  void send_pending_phases();

  const ArrayConfig& config_;
  Clock clock_;
  MemoryBus& bus_;
  DoubleBuffers& buffers_;
  ArrayCounters& counters_;
  int64_t latency_cycles_;
  // The next four are of the phase that is under way.
  int64_t free_cycle_ = 0;
  int64_t arrival_cycle_ = 0;
  int64_t operands_cycle_ = 0;
  std::vector<std::vector<std::byte>> stage_operands_;
  int64_t done_cycle_ = 0;
  int64_t stored_cycle_ = 0;
  bool had_bus_error_ = false;
  bool is_cancelled_ = false;
  std::optional<Phase> pending_;
  sc_core::sc_event requested_;
  sc_core::sc_event done_;
};

}  // namespace tilesim
