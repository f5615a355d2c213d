#pragma once

#include <tlm_utils/simple_target_socket.h>
#include <exception>
#include <systemc>
#include "isa/array_registers.hpp"
#include "models/vanilla/dma.hpp"
#include "models/vanilla/mac_array.hpp"

namespace tilesim {

/// The registers and the sequencer, around the DMA and the array. A job runs in phases: while the array
/// computes one block, the DMA loads the next and stores the one before. The banks swap when both are done.
class Accelerator : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<Accelerator> registers{"registers"};

  SC_HAS_PROCESS(Accelerator);
  Accelerator(const sc_core::sc_module_name& name, const Architecture& arch, bool timing_only);

  DramPort& dram() { return dma_.dram; }
  const sc_core::sc_event& interrupt() const { return interrupt_; }
  /// Those since the last call. Throws what stopped a job, if anything did.
  ArrayCounters take_counters();

 private:
  enum class State { idle, starting, stepping, working, flushing };

  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  void advance();
  void begin_job();
  void begin_phase();
  void end_phase();
  void end_job();

  const ArrayConfig& config_;
  ArrayCounters counters_;
  DoubleBuffers buffers_;
  Dma dma_;
  MacArray array_;
  JobRegisters job_registers_{};
  ArrayJob job_;
  State state_ = State::idle;
  int64_t steps_ = 0;
  int64_t phase_ = 0;
  int64_t start_cycle_ = 0;
  int64_t fold_cycles_before_ = 0;
  std::optional<Block> loading_;
  std::optional<Block> computing_;
  std::optional<Block> storing_;
  std::exception_ptr failure_;
  sc_core::sc_event started_;
  sc_core::sc_event interrupt_;
};

}  // namespace tilesim
