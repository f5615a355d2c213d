// A chip of tiles has a compute engine for each tile, one barrier, one exchange engine and one DMA engine.
#pragma once

#include "models/cost/dram_cost.hpp"
#include "models/memory/dram_port.hpp"
#include "models/network/network.hpp"
#include "models/tile/datapath.hpp"
#include "models/tile/engine.hpp"

namespace tilesim {

/// Instructions are decoded once, for all the tiles that share them.
struct DecodedInstruction {
  Activity activity;
  int64_t cycles;
  std::string_view mnemonic;
};

/// A compute engine runs the instructions that work on one tile's own SRAM.
class ComputeEngine : public Engine {
 public:
  ComputeEngine(const sc_core::sc_module_name& name, const RunningSection& running, TileId tile,
                const std::vector<DecodedInstruction>& decoded, Datapath& datapath)
      : Engine(name, running, Activity::compute, tile), tile_(tile), decoded_(decoded), datapath_(datapath) {}

 private:
  bool run(uint32_t instruction) override;

  TileId tile_;
  const std::vector<DecodedInstruction>& decoded_;
  Datapath& datapath_;
};

// The next three engines all run each sync, and each does its part of the transfers that follow the sync.

class Barrier : public Engine {
 public:
  /// A transfer needs a tile that did not join its sync, so the exchange never opens.
  struct Stall {
    size_t instruction;
    TileId absent_tile;
  };

  Barrier(const sc_core::sc_module_name& name, const RunningSection& running, const Architecture& arch,
          Datapath& datapath)
      : Engine(name, running, Activity::sync, Timeline::exchange_track), arch_(arch), datapath_(datapath) {}

  const std::optional<Stall>& stall() const { return stall_; }

 private:
  bool run(uint32_t sync) override;

  const Architecture& arch_;
  Datapath& datapath_;
  std::optional<Stall> stall_;
};

/// The exchange engine occupies the tiles' ports for all transfers, and moves the data between tiles.
class ExchangeEngine : public Engine {
 public:
  ExchangeEngine(const sc_core::sc_module_name& name, const RunningSection& running, const Architecture& arch,
                 Datapath& datapath)
      : Engine(name, running, Activity::exchange, Timeline::exchange_track),
        network_(network_of(arch)),
        datapath_(datapath) {}

 private:
  bool run(uint32_t sync) override;

  std::unique_ptr<const Network> network_;
  Datapath& datapath_;
};

/// The DMA engine reads and writes DRAM over the host link, in both directions at once.
class DmaEngine : public Engine {
 public:
  DramPort dram;

  DmaEngine(const sc_core::sc_module_name& name, const RunningSection& running, const Architecture& arch,
            Datapath& datapath)
      : Engine(name, running, Activity::memory, Timeline::exchange_track), arch_(arch), datapath_(datapath) {}

  /// Returns the DRAM traffic since the last call.
  DramTraffic take_traffic() { return std::exchange(total_, {}); }

 private:
  bool run(uint32_t sync) override;

  const Architecture& arch_;
  Datapath& datapath_;
  DramTraffic total_;
};

}  // namespace tilesim
