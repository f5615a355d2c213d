#pragma once

#include <optional>
#include <systemc>

#include "models/host/host_link.hpp"
#include "models/tile/datapath.hpp"

namespace tilesim {

/// The fabric between the tiles. It runs the transfers that follow a sync, all at once.
class Exchange : public sc_core::sc_module {
 public:
  /// A transfer that needs a tile which did not join the barrier. The exchange then never closes.
  struct Stall {
    size_t instruction;
    TileId absent_tile;
  };

  SC_HAS_PROCESS(Exchange);
  Exchange(const sc_core::sc_module_name& name, const Architecture& arch, Datapath& datapath, HostLink& link);

  void open(const Section& section, size_t sync_index);
  const sc_core::sc_event& closed() const { return closed_; }
  /// Of the last exchange. It stays open for longer if it waits for DRAM.
  int64_t port_cycles() const { return port_cycles_; }
  const std::optional<Stall>& stall() const { return stall_; }

 private:
  void step();
  void start_transfers();

  const Architecture& arch_;
  Datapath& datapath_;
  HostLink& link_;
  const Section* section_ = nullptr;
  size_t sync_index_ = 0;
  bool transferring_ = false;
  int64_t port_cycles_ = 0;
  std::optional<Stall> stall_;
  sc_core::sc_event opened_;
  sc_core::sc_event ports_idle_;
  sc_core::sc_event closed_;
};

}  // namespace tilesim
