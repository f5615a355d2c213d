// The vanilla accelerator as a loosely timed TLM-2.0 block, for your own SystemC platform. Link with
// -ltilesim_tlm and your SystemC library. This header needs C++11. The manual's embedding.md says more.
#ifndef TILESIM_VANILLA_TLM_HPP
#define TILESIM_VANILLA_TLM_HPP

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <cstdint>
#include <memory>
#include <string>
#include <systemc>
#include <tlm>
#include <utility>
#include <vector>

#include "tilesim_vanilla_registers.h"

namespace tilesim {

struct VanillaConfig {
  VanillaConfig(std::string preset_or_file, const sc_core::sc_time& latency)
      : architecture(std::move(preset_or_file)), memory_latency(latency) {}

  /// Only its clock_mhz and its keys under `vanilla` count, because the host and the memory are yours.
  std::string architecture;
  /// This is the fixed part of your memory's delay, interconnect included. The DMA overlaps that part with
  /// its next transactions, and any delay beyond it holds the bus. A TLM delay does not tell the two apart.
  sc_core::sc_time memory_latency;
  /// Each is KEY=VALUE, as --set takes it.
  std::vector<std::string> settings;
  /// No transaction crosses a multiple of so many bytes, such as 4096 for AXI. Zero means no such limit.
  std::uint64_t boundary_bytes = 0;
};

class VanillaDevice;

/// This is the part of VanillaTlm that does not depend on the sockets' widths.
class VanillaTlmBase : public sc_core::sc_module {
 public:
  /// While this is high, the block drops any job, holds its registers at their first values, and refuses
  /// writes.
  sc_core::sc_in<bool> reset{"reset"};
  /// This is high from the end of a job until software acknowledges it, or starts the next.
  sc_core::sc_out<bool> interrupt{"interrupt"};

  ~VanillaTlmBase() override;

  double clock_mhz() const;
  /// Says why the last job failed. It is empty unless STATUS holds an error.
  const std::string& error_message() const;
  /// Returns a format's number, also for one that an architecture file has defined. Throws if there is none.
  static std::uint64_t format_number(const std::string& name);

 protected:
  VanillaTlmBase(const sc_core::sc_module_name& name, const VanillaConfig& config);

  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  unsigned transport_dbg(tlm::tlm_generic_payload& payload);
  void invalidate_direct_mem_ptr(sc_dt::uint64 first, sc_dt::uint64 last);
  virtual tlm::tlm_fw_transport_if<>& memory_interface() = 0;

 private:
  friend class VanillaDevice;
  std::unique_ptr<VanillaDevice> device_;
};

/// The widths only have to match the sockets that you bind. The DMA's own width is `vanilla.bus_bytes`.
template <unsigned RegistersBits = 32, unsigned MemoryBits = RegistersBits>
class VanillaTlm : public VanillaTlmBase {
 public:
  /// Addresses on this socket are offsets from the block's base, as tilesim_vanilla_registers.h lists them.
  tlm_utils::simple_target_socket<VanillaTlm, RegistersBits> registers{"registers"};
  tlm_utils::simple_initiator_socket<VanillaTlm, MemoryBits> memory{"memory"};

  /// Throws a std::runtime_error if the configuration is bad.
  VanillaTlm(const sc_core::sc_module_name& name, const VanillaConfig& config)
      : VanillaTlmBase(name, config) {
    registers.register_b_transport(this, &VanillaTlm::b_transport);
    registers.register_transport_dbg(this, &VanillaTlm::transport_dbg);
    memory.register_invalidate_direct_mem_ptr(this, &VanillaTlm::invalidate_direct_mem_ptr);
  }

 private:
  tlm::tlm_fw_transport_if<>& memory_interface() override { return *memory.operator->(); }
};

}  // namespace tilesim

#endif
