#pragma once

#include "models/cost/code_store.hpp"
#include "models/machine/counters.hpp"
#include "models/memory/dram.hpp"
#include "models/tile/schedule.hpp"

namespace tilesim {

/// A TileChip holds the tiles, their barrier, their exchange and their link to DRAM.
class TileChip {
 public:
  TileChip(const Architecture& arch, Dram& dram, bool timing_only, const TileRtl& rtl);

  /// Makes room for the section's data, and for an operator's code on each tile. Throws DoesNotFit.
  void load(const Section& section, int64_t data_bytes, const std::vector<int64_t>& code_bytes);
  /// The section must be unrolled, and have passed the verifier.
  SectionCounters run(const Section& section, uint64_t random_key);
  void record_to(Timeline* timeline) { running_.timeline = timeline; }
  const std::vector<int64_t>& code_bytes() const { return code_.bytes(); }

  /// Frees the SRAM that the sections so far took.
  void unload();
  void resize_sram(int64_t bytes_per_tile) { datapath_.resize_sram(bytes_per_tile); }
  Memories sram() const { return datapath_.sram(); }
  int64_t peak_tile_bytes() const { return data_bytes_ + code_.most_bytes() + arch_.tiles.runtime_bytes; }

 private:
  void check_for_deadlock(const Section& section) const;

  const Architecture& arch_;
  RunningSection running_;
  Datapath datapath_;
  Schedule schedule_{running_, datapath_};
  Interconnect interconnect_;
  Launcher launcher_;
  Barrier barrier_;
  ExchangeEngine exchange_;
  DmaEngine dma_;
  Schedule::Engines engines_{&launcher_, &barrier_, &exchange_, &dma_};
  int64_t data_bytes_ = 0;
  CodeStore code_;
};

}  // namespace tilesim
