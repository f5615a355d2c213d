#pragma once

#include "models/arch/architecture.hpp"
#include "models/cost/itemized.hpp"

namespace tilesim {

/// These widths measure the hardware that one product passes through.
struct MacWidths {
  double bit_pairs = 0;   ///< The multiplier's size is the product of the significand widths.
  double adder_bits = 0;  ///< The width includes the product's fraction of its group's final adder.

  void operator+=(const MacWidths& other) {
    bit_pairs += other.bit_pairs;
    adder_bits += other.adder_bits;
  }
};

int significand_bits(const Format& format);

/// Returns the widths when a group has at most `depth` products. `mac` is ignored for int8.
MacWidths mac_widths(const MacRecord& mac, const Format& inputs, const Format& weights,
                     const Format& partials, int64_t depth);

/// Returns each product's share of the hardware that multiplies a sum of `run` products by two such scales.
MacWidths promotion_widths(const Format& scale, int64_t run);

/// Returns the area of the accelerators. The host and DRAM are separate chips and do not count.
SquareMillimetres area_of(const Architecture& arch);

}  // namespace tilesim
