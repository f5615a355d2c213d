#pragma once

#include <optional>
#include <systemc>

#include "models/cost/array_counters.hpp"
#include "models/memory/clock.hpp"
#include "models/vanilla/buffers.hpp"

namespace tilesim {

/// Runs the folds of one block, on the banks that the DMA is not using.
class MacArray : public sc_core::sc_module {
 public:
  MacArray(const sc_core::sc_module_name& name, const ArrayConfig& config, const Clock& clock,
           DoubleBuffers& buffers, ArrayCounters& counters)
      : sc_module(name), config_(config), clock_(clock), buffers_(buffers), counters_(counters) {}

  void start(const ArrayJob& job, const std::optional<Block>& block, int64_t cycle);
  void cancel() { done_.cancel(); }
  const sc_core::sc_event& done() const { return done_; }
  int64_t done_cycle() const { return done_cycle_; }

 private:
  const ArrayConfig& config_;
  Clock clock_;
  DoubleBuffers& buffers_;
  ArrayCounters& counters_;
  int64_t done_cycle_ = 0;
  sc_core::sc_event done_;
};

}  // namespace tilesim
