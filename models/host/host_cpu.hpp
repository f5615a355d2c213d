#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include <exception>
#include <systemc>

#include "isa/program.hpp"
#include "models/arch/architecture.hpp"
#include "models/cost/dram_cost.hpp"
#include "models/cost/timeline.hpp"
#include "models/memory/dram_port.hpp"

namespace tilesim {

/// Runs a section's instructions on DRAM, one after another. It hands a job to the array through the array's
/// registers, and sleeps until the interrupt.
class HostCpu : public sc_core::sc_module {
 public:
  struct Counters {
    int64_t busy_cycles = 0;
    int64_t stall_cycles = 0;  ///< The host spent these cycles waiting for DRAM.
    int64_t link_cycles = 0;
    int64_t latency_cycles = 0;  ///< This part of `stall_cycles` is DRAM's latency.
    DramTraffic traffic;
    std::optional<int64_t> wrapped_scale;
  };

  DramPort dram;
  tlm_utils::simple_initiator_socket_optional<HostCpu> array_socket{"array_socket"};

  SC_HAS_PROCESS(HostCpu);
  HostCpu(const sc_core::sc_module_name& name, const Architecture& arch, bool timing_only);

  void connect_interrupt(const sc_core::sc_event& interrupt) { interrupt_ = &interrupt; }
  void record_to(Timeline* timeline) { timeline_ = timeline; }
  void start(const Section& section, uint64_t random_key);
  /// Call this after the SystemC kernel returns. Throws the fault that stopped the section, if there was one.
  Counters finish() const;

 private:
  void advance();
  void record(int32_t track, std::string_view name, int64_t start_cycle, int64_t cycles);
  void check_scale(const Operation& operation);
  void run(const Operation& operation);
  void launch(Operation operation);
  void access_register(tlm::tlm_command command, int64_t address, int64_t& value, sc_core::sc_time& delay);

  const Architecture& arch_;
  bool timing_only_;
  const sc_core::sc_event* interrupt_ = nullptr;
  Timeline* timeline_ = nullptr;
  int64_t job_start_cycle_ = 0;
  const Section* section_ = nullptr;
  size_t position_ = 0;
  uint64_t random_key_ = 0;
  bool waits_for_array_ = false;
  Counters counters_;
  std::exception_ptr fault_;
  sc_core::sc_event started_;
};

}  // namespace tilesim
