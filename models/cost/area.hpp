#pragma once

#include "models/arch/architecture.hpp"
#include "models/cost/itemized.hpp"

namespace tilesim {

/// These widths measure the hardware that one product passes through.
struct MacWidths {
  double bit_pairs = 0;   ///< The multiplier's size is the product of the significand widths.
  double adder_bits = 0;  ///< The width includes the product's fraction of its group's final adder.
};

/// Returns the widths when a group has at most `depth` products. `mac` is ignored for int8.
MacWidths mac_widths(const MacRecord& mac, const Format& inputs, const Format& weights, int64_t depth);

/// Returns the area of the accelerators. The host and DRAM are separate chips and do not count.
SquareMillimetres area_of(const Architecture& arch);

}  // namespace tilesim
