#pragma once

#include <systemc>
#include <tlm>
#include <utility>

#include "models/cost/exchange_cost.hpp"
#include "models/memory/dram_port.hpp"

namespace tilesim {

/// Streams tensors between DRAM and the exchange, in both directions at once.
class HostLink : public sc_core::sc_module {
 public:
  DramPort dram;

  SC_HAS_PROCESS(HostLink);
  HostLink(const sc_core::sc_module_name& name, const Architecture& arch);

  void start(const DramTraffic& traffic);
  /// All since the last call.
  DramTraffic take_traffic() { return std::exchange(total_, {}); }
  const sc_core::sc_event& finished() const { return finished_; }

 private:
  void run();

  const Architecture& arch_;
  DramTraffic traffic_;
  DramTraffic total_;
  sc_core::sc_event started_;
  sc_core::sc_event finished_;
};

}  // namespace tilesim
