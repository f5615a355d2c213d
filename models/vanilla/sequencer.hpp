#pragma once

#include <exception>
#include <systemc>

#include "models/vanilla/dma.hpp"
#include "models/vanilla/mac_array.hpp"

namespace tilesim {

/// Takes the DMA and the array through a job. While the array computes one block, the DMA loads the next and
/// stores the previous one. The banks swap when both have ended this phase.
class Sequencer : public sc_core::sc_module {
 public:
  Sequencer(const sc_core::sc_module_name& name, const Architecture& arch, const Clock& clock, MemoryBus& bus,
            ArrayCounters& counters);

  /// Starts a legal job at the clock's next edge. No other job may be running.
  void start(ArrayJob job);
  /// Drops the running job, if any, and does not fire done(). Only a SystemC process may call this.
  void cancel();

  /// This event fires when the job has ended, in whatever way.
  const sc_core::sc_event& done() const { return done_; }
  bool had_bus_error() const { return dma_.had_bus_error(); }
  /// Rethrows the exception that ended the last job, if any.
  void rethrow_failure() const;

 private:
  SC_HAS_PROCESS(Sequencer);
  enum class State { idle, starting, stepping, working, flushing };

  void advance_and_keep_failure();
  void advance();
  void wait_in(State state, int64_t cycle);
  void begin_job();
  void begin_stage();
  void end_stage();
  void end_job();

  const ArrayConfig& config_;
  Clock clock_;
  ArrayCounters& counters_;
  DoubleBuffers buffers_;
  Dma dma_;
  MacArray array_;
  ArrayJob job_;
  State state_ = State::idle;
  int64_t steps_ = 0;
  int64_t stage_ = 0;
  int64_t cycle_ = 0;  ///< The kernel's time cannot stand for this, because a tick may be several cycles.
  int64_t start_cycle_ = 0;
  int64_t fold_cycles_before_ = 0;
  std::optional<Block> loading_;
  std::optional<Block> computing_;
  std::optional<Block> storing_;
  std::exception_ptr failure_;
  sc_core::sc_process_handle process_;
  sc_core::sc_event started_;
  sc_core::sc_event done_;
};

}  // namespace tilesim
