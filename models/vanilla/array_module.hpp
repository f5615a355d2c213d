#pragma once

#include <tlm_utils/simple_target_socket.h>

#include <exception>
#include <systemc>

#include "isa/array_registers.hpp"
#include "models/cost/array_counters.hpp"
#include "models/memory/dram_port.hpp"

namespace tilesim {

/// The host and DRAM see the accelerator through this interface, whether the model or the RTL implements it.
class ArrayModule : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<ArrayModule> registers{"registers"};

  virtual DramPort& dram() = 0;
  const sc_core::sc_event& interrupt() const { return interrupt_; }

  /// Returns the counters since the last call. Rethrows the exception that stopped a job, if any.
  ArrayCounters take_counters();

 protected:
  SC_HAS_PROCESS(ArrayModule);
  explicit ArrayModule(const sc_core::sc_module_name& name);

  /// Runs one step of the module's SystemC process. The first call comes when a job starts.
  virtual void advance() = 0;

  ArrayCounters& counters() { return counters_; }
  /// Returns the job that the host has described, and clears the encodings for the next.
  ArrayJob next_job() { return from_registers(take_job(job_registers_)); }
  /// Ends the job, so that the host may write the registers again.
  void raise_interrupt();

 private:
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  void advance_and_keep_failure();

  JobRegisters job_registers_ = JobRegisters(first_extension_register + extension_register_count);
  bool is_busy_ = false;  ///< Register 0 reads as this.
  ArrayCounters counters_;
  std::exception_ptr failure_;
  sc_core::sc_event started_;
  sc_core::sc_event interrupt_;
};

}  // namespace tilesim
