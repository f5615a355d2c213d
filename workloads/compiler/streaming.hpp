// Chooses the constants that stay in DRAM, for the least loss of time.
#pragma once

#include "workloads/compiler/tile_program.hpp"

namespace tilesim {

/// Says what a constant takes of a tile if it is resident, and how many cycles that saves.
struct Residence {
  ValueId id;
  int64_t bytes;
  double saved_cycles;
};

/// Costs the constants that the workload leaves to the compiler. The weights of a contraction are costed by
/// planning it both ways, in the first program that streams anything. All others are costed by their size.
class ResidenceCosts {
 public:
  std::vector<Residence> of(const TileProgram& program, const Terms& terms);

 private:
  std::map<ValueId, Residence> planned_;
};

/// Solves the knapsack problem for any number of bytes to be freed.
class StreamingChoice {
 public:
  explicit StreamingChoice(std::vector<Residence> constants);

  /// Returns the cycles lost by streaming enough constants, or infinity if all of them free too little.
  double lost_cycles(int64_t bytes) const;
  std::vector<ValueId> streamed(int64_t bytes) const;

 private:
  std::vector<Residence> constants_;
  int64_t total_bytes_ = 0;
  int64_t unit_bytes_ = 1;
  std::vector<int64_t> units_;       ///< Each constant frees this many.
  std::vector<double> lost_cycles_;  ///< Entry n is for freeing at least n units.
  std::vector<std::vector<bool>>
      is_taken_;  ///< Entry [i][n] is for the choice among the first i + 1 constants.
};

}  // namespace tilesim
