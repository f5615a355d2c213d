// A job's blocks are a nest of four loops. This file finds the iterations that move and multiply alike.
#pragma once

#include <vector>

#include "isa/array_steps.hpp"

namespace tilesim {

/// Two blocks that are in iterations of the same kind in every loop differ only in their addresses.
struct BlockLoop {
  struct Run {
    int64_t kind;
    int64_t count;
  };

  std::vector<Run> runs;
  int64_t steps_each = 1;  ///< One iteration has so many of the job's steps.
};

/// The outermost loop comes first.
std::array<BlockLoop, 4> block_loops(const ArrayJob& job);

}  // namespace tilesim
