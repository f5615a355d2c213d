#pragma once

#include <tlm_utils/simple_target_socket.h>

#include <systemc>
#include <tlm>

#include "models/arch/architecture.hpp"
#include "support/lazy_memory.hpp"

namespace tilesim {

/// Off-chip memory. Transactions take its bandwidth in turn, and their latencies overlap.
class Dram : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<Dram> socket{"socket"};

  Dram(const sc_core::sc_module_name& name, const Architecture& arch, int64_t bytes);

  /// For the host's software, before and after the run. It takes no time.
  std::byte* contents() const { return memory_.data(); }
  int64_t size() const { return memory_.size(); }

 private:
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  bool get_direct_mem_ptr(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& access);

  const Architecture& arch_;
  LazyMemory memory_;
  sc_core::sc_time busy_until_;
};

}  // namespace tilesim
