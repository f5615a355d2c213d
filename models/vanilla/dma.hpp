#pragma once

#include <list>
#include <optional>
#include <systemc>
#include <vector>

#include "models/cost/array_counters.hpp"
#include "models/memory/clock.hpp"
#include "models/vanilla/buffers.hpp"
#include "models/vanilla/memory_bus.hpp"

namespace tilesim {

/// Moves blocks between memory and the banks, one burst at a time: the input, then the filter, then the
/// result. A burst's latency overlaps the next.
class Dma : public sc_core::sc_module {
 public:
  Dma(const sc_core::sc_module_name& name, const Architecture& arch, const Clock& clock, MemoryBus& bus,
      DoubleBuffers& buffers, ArrayCounters& counters, bool timing_only);

  void start(const Convolve& work, const std::optional<Block>& to_load, const std::optional<Block>& to_store,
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

  /// Holds one operand's burst, with what its accesses point to.
  struct Request {
    ArrayOperand operand;
    Burst burst;
    std::vector<std::byte> codes;
    std::list<TransferDescriptor> descriptors;
    std::vector<DramAccess> accesses;
  };
  struct Phase {
    int64_t cycle;
    std::list<Request> requests;
  };

  void add_request(const Convolve& work, const Block& block, ArrayOperand operand, Phase& phase) const;
  void send(const Phase& phase);
  void send_pending_phases();

  const ArrayConfig& config_;
  Clock clock_;
  MemoryBus& bus_;
  DoubleBuffers& buffers_;
  ArrayCounters& counters_;
  bool timing_only_;
  int64_t latency_cycles_;
  int64_t done_cycle_ = 0;
  int64_t stored_cycle_ = 0;
  bool had_bus_error_ = false;
  bool is_cancelled_ = false;
  std::optional<Phase> pending_;
  sc_core::sc_event requested_;
  sc_core::sc_event done_;
};

}  // namespace tilesim
