#pragma once

#include <array>

#include "workloads/compiler/residence/path_search.hpp"
#include "workloads/compiler/tiles/tile_program.hpp"

namespace tilesim {

/// Turns paths into programs, whose bytes and cycles are exact. Keeps the fastest that fits, and the
/// smallest.
class Finalists {
 public:
  explicit Finalists(std::shared_ptr<const TileGraph> graph) : graph_(std::move(graph)) {}

  /// Returns the bytes that a tile has to spare with this path, which are negative if it does not fit.
  int64_t add(const Path& path);
  /// Adds those of the paths that are expected to just fit, and to beat the best so far.
  void add_best_of(const PathSearch& paths);
  /// Adds the largest of the paths that fits, and some smaller ones, which leave more room for prefetches.
  void add_leaner_ones(const PathSearch& paths);

  std::optional<TileProgram>& fastest() { return fastest_; }
  const std::optional<TileProgram>& smallest() const { return smallest_; }
  /// Returns the cycles of the fastest path that fits, before prefetching.
  double path_cycles() const { return path_cycles_; }
  /// Returns the arena of the path that gave the fastest program.
  int64_t fastest_arena_bytes() const { return fastest_arena_bytes_; }
  /// Returns the SRAM that a path can be expected to have, allowing for the error in its own count of bytes.
  int64_t room_bytes() const { return room_bytes_; }

 private:
  std::shared_ptr<const TileGraph> graph_;
  std::optional<TileProgram> fastest_;
  std::optional<TileProgram> smallest_;
  double path_cycles_ = std::numeric_limits<double>::infinity();
  int64_t fastest_arena_bytes_ = 0;
  int64_t room_bytes_ = 0;
  std::map<std::array<int64_t, 3>, int64_t> spare_bytes_;  ///< The key has a path's cycles and its two sizes.
};

}  // namespace tilesim
