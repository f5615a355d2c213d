#pragma once

#include <deque>
#include <span>

#include "models/tile/engines.hpp"

namespace tilesim {

/// Faults on an instruction that the tiles do not support.
void check_supported(const Section& section, const TileConfig& tiles);

/// Turns a section's instructions into entries of the engines' queues, and so decides what waits for what.
class Schedule {
 public:
  struct Engines {
    Engine* launcher;
    Engine* barrier;
    Engine* exchange;
    Engine* dma;
  };

  Schedule(const RunningSection& running, Datapath& datapath) : running_(running), datapath_(datapath) {}

  const std::vector<DecodedInstruction>& decoded() const { return decoded_; }
  /// Returns the engines that the section uses, in the order of their first tiles.
  std::span<ComputeEngine* const> compute_engines() const { return compute_; }

  /// Fills the engines' queues, and starts them. The section must have passed check_supported().
  void start(const Section& section, const TileConfig& tiles, const Engines& engines);

 private:
  void assign_tiles(const Section& section, int64_t tile_count);
  std::vector<ComputeEngine*> engines_of(const TileSet& tiles) const;
  void add_launch(const Engines& engines);
  void add_sync(uint32_t sync, const TileSet& tiles, const Engines& engines);
  void add_dma_command(uint32_t index, bool holds_tiles, const Engines& engines);

  const RunningSection& running_;
  Datapath& datapath_;
  std::vector<DecodedInstruction> decoded_;
  std::deque<Event> events_;
  std::deque<ComputeEngine> all_compute_;  ///< There are as many as any section so far has needed.
  std::vector<ComputeEngine*> compute_;
};

}  // namespace tilesim
