#pragma once

#include <tlm_utils/simple_target_socket.h>

#include <exception>
#include <systemc>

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

  /// Reads a register by its number. Register 0 reads as 1 while a job runs.
  virtual int64_t read_register(size_t index) = 0;
  /// Writes a register. This is called only while no job runs.
  virtual void write_register(size_t index, int64_t value) = 0;
  /// Runs one step of the module's SystemC process. The first call comes when a job starts.
  virtual void advance() = 0;

  ArrayCounters& counters() { return counters_; }
  void raise_interrupt() { interrupt_.notify(); }

 private:
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  void advance_and_keep_failure();

  ArrayCounters counters_;
  std::exception_ptr failure_;
  sc_core::sc_event started_;
  sc_core::sc_event interrupt_;
};

}  // namespace tilesim
