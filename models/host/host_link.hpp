#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include <systemc>
#include <tlm>

#include "models/arch/exchange_cost.hpp"

namespace tilesim {

/// Streams tensors between DRAM and the exchange, in both directions at once.
class HostLink : public sc_core::sc_module {
 public:
  tlm_utils::simple_initiator_socket<HostLink> dram_socket{"dram_socket"};

  SC_HAS_PROCESS(HostLink);
  HostLink(const sc_core::sc_module_name& name, const Architecture& arch);

  /// DRAM's bytes, by TLM's direct memory interface.
  Memories dram();

  void start(const DramTraffic& traffic);
  const sc_core::sc_event& finished() const { return finished_; }

 private:
  void run();
  sc_core::sc_time book_dram(int64_t bytes);

  const Architecture& arch_;
  DramTraffic traffic_;
  sc_core::sc_event started_;
  sc_core::sc_event finished_;
};

}  // namespace tilesim
