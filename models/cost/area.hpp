#pragma once

#include "models/arch/architecture.hpp"
#include "models/cost/itemized.hpp"

namespace tilesim {

/// The hardware that one product passes through.
struct MacWidths {
  double bit_pairs = 0;   ///< Of the multiplier.
  double adder_bits = 0;  ///< With the product's share of its group's last adder.
};

/// A group has at most `depth` products. The record does not count for int8.
MacWidths mac_widths(const MacRecord& mac, const Format& inputs, const Format& weights, int64_t depth);

/// Of the accelerators. The host and DRAM are other chips.
SquareMillimetres area_of(const Architecture& arch);

}  // namespace tilesim
