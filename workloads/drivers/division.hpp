#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace tilesim {

/// Tells the report how the tiles divide an operator whose plan a workload cannot pin.
struct Division {
  using AxisCounts = std::vector<std::pair<std::string_view, int64_t>>;

  int64_t steps = 1;    ///< Each tile works through its shard in so many steps.
  AxisCounts parallel;  ///< An attention cuts each axis into so many parts, for different tiles.
  AxisCounts block;     ///< One step of an attention takes so many indices along each axis, on each tile.
};

}  // namespace tilesim
