#pragma once

#include <optional>
#include <systemc>

#include "models/tile/barrier.hpp"
#include "models/tile/datapath.hpp"
#include "models/tile/schedule.hpp"

namespace tilesim {

/// Runs its stream of a section. It wakes when a compute phase begins and when it ends, never in between.
class Tile : public sc_core::sc_module, public Waiter {
 public:
  SC_HAS_PROCESS(Tile);
  Tile(const sc_core::sc_module_name& name, TileId id, const Schedule& schedule, Datapath& datapath,
       Barrier& barrier);

  void start();
  void release(const Breakdown& path) override;

  const Breakdown& path() const { return path_; }

  /// The instruction that the tile has yet to get past, if it has not finished.
  std::optional<size_t> unfinished_instruction() const;

 private:
  void advance();

  TileId id_;
  const Schedule& schedule_;
  Datapath& datapath_;
  Barrier& barrier_;
  size_t position_ = 0;
  Breakdown path_;
  sc_core::sc_event wake_;
};

}  // namespace tilesim
