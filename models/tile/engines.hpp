// A chip of tiles has compute engines, a launcher, a barrier, an exchange engine and the DMA.
#pragma once

#include <map>

#include "models/cost/dma_queue.hpp"
#include "models/memory/dram_port.hpp"
#include "models/tile/datapath.hpp"
#include "models/tile/engine.hpp"

namespace tilesim {

/// Instructions are decoded once, for all the tiles that share them.
struct DecodedInstruction {
  Activity activity;
  int64_t cycles;
  std::string_view mnemonic;
};

/// A compute engine runs the instructions that work on a tile's own SRAM. Tiles that have the same
/// instructions in a section stay in step throughout, so one engine stands for all of them.
class ComputeEngine : public Engine {
 public:
  ComputeEngine(const RunningSection& running, const std::vector<DecodedInstruction>& decoded,
                Datapath& datapath)
      : Engine(running, Activity::compute, 0), decoded_(decoded), datapath_(datapath) {}

  const TileSet& tiles() const { return tracks(); }
  void stand_for(TileSet tiles) { set_tracks(std::move(tiles)); }

 private:
  bool run(uint32_t instruction) override;

  const std::vector<DecodedInstruction>& decoded_;
  Datapath& datapath_;
};

/// The launcher holds all tiles while the host starts an operator.
class Launcher : public Engine {
 public:
  Launcher(const RunningSection& running, const TileConfig& tiles)
      : Engine(running, Activity::host, Timeline::host_track), tiles_(tiles) {}

 private:
  bool run(uint32_t instruction) override;

  const TileConfig& tiles_;
};

/// The exchange engine and the DMA share the network.
struct Interconnect {
  std::unique_ptr<const Network> network;
  LinkQueue links;
  int64_t busy_until_cycle = 0;

  /// Returns the cycles that a transfer adds to the time in which any is under way.
  int64_t add_busy_time(int64_t begin_cycle, int64_t end_cycle);
};

struct TransferCounters {
  BusyCycles busy;
  DramTraffic dram;
  int64_t delivered_bytes = 0;
  int64_t off_chip_bytes = 0;  ///< This many of the delivered bytes came from DRAM, or went there.

  void operator+=(const TransferCounters& other) {
    busy += other.busy;
    dram += other.dram;
    delivered_bytes = checked_add(delivered_bytes, other.delivered_bytes);
    off_chip_bytes += other.off_chip_bytes;
  }
};

// The next three engines all run each sync, and each does its part of the transfers that follow the sync.

class Barrier : public Engine {
 public:
  /// A transfer needs a tile that did not join its sync, so the exchange never opens.
  struct Stall {
    size_t instruction;
    TileId absent_tile;
  };

  Barrier(const RunningSection& running, const Architecture& arch, Datapath& datapath)
      : Engine(running, Activity::sync, Timeline::exchange_track), arch_(arch), datapath_(datapath) {}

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
  ExchangeEngine(const RunningSection& running, Interconnect& interconnect, Datapath& datapath)
      : Engine(running, Activity::exchange, Timeline::exchange_track),
        interconnect_(interconnect),
        datapath_(datapath) {}

  /// Returns the work since the last call.
  TransferCounters take_counters() { return std::exchange(counters_, {}); }

 private:
  bool run(uint32_t sync) override;

  Interconnect& interconnect_;
  Datapath& datapath_;
  TransferCounters counters_;
};

/// The DMA reads and writes DRAM, and may also move data between tiles. Within an exchange it holds the
/// tiles. A transfer with a tag only reserves its time, and the tiles lose what is left of that time when
/// they wait for the tag.
class DmaEngine : public sc_core::sc_module, public Engine {
 public:
  DramPort dram;

  DmaEngine(const sc_core::sc_module_name& name, const RunningSection& running, const Architecture& arch,
            Interconnect& interconnect, Datapath& datapath)
      : sc_module(name),
        Engine(running, Activity::memory, Timeline::waiting_track),
        arch_(arch),
        interconnect_(interconnect),
        datapath_(datapath),
        reservations_(arch, interconnect.links) {}

  /// Returns the work since the last call. A transfer with a tag counts at its wait, and so a prefetch counts
  /// for the operator that needs it.
  TransferCounters take_counters() { return std::exchange(counters_, {}); }

 private:
  struct InFlight {
    DmaQueue::Completion completion;
    TransferCounters counters;
  };

  bool run(uint32_t instruction) override;
  void run_exchange(uint32_t sync);
  void start_transfer(const Transfer& transfer);
  void wait_for(int64_t tag);
  /// Moves the data, and counts the work. Returns the cycle in which DRAM's last byte arrives.
  int64_t access_dram(std::span<const Transfer* const> transfers, int64_t request_cycle,
                      TransferCounters& counters);

  const Architecture& arch_;
  Interconnect& interconnect_;
  Datapath& datapath_;
  DmaQueue reservations_;
  std::map<int64_t, InFlight> in_flight_by_tag_;
  TransferCounters counters_;
};

}  // namespace tilesim
