#pragma once

#include <optional>
#include <systemc>

#include "models/cost/array_counters.hpp"
#include "models/memory/dram_port.hpp"
#include "models/vanilla/buffers.hpp"

namespace tilesim {

/// Moves blocks between DRAM and the banks, one burst at a time: the input, then the filter, then the result.
/// A burst's latency overlaps the next.
class Dma : public sc_core::sc_module {
 public:
  DramPort dram;

  Dma(const sc_core::sc_module_name& name, const Architecture& arch, DoubleBuffers& buffers,
      ArrayCounters& counters, bool timing_only);

  void start(const Convolve& work, const std::optional<Block>& to_load, const std::optional<Block>& to_store);
  /// This event fires when the loads have arrived and the store has been sent.
  const sc_core::sc_event& done() const { return done_; }
  /// Returns the time from now until DRAM confirms the last store.
  sc_core::sc_time time_until_stored() const;

 private:
  /// Sends one operand's burst. Returns the cycle in which its last byte arrives, or 0 if it is empty.
  int64_t send(const Convolve& work, const Block& block, ArrayOperand operand);

  const Architecture& arch_;
  DoubleBuffers& buffers_;
  ArrayCounters& counters_;
  bool timing_only_;
  int64_t latency_cycles_;
  int64_t free_cycle_ = 0;
  int64_t stored_cycle_ = 0;
  sc_core::sc_event done_;
};

}  // namespace tilesim
