// This file decodes what the array's banks hold.
#pragma once

#include <cstddef>
#include <vector>

#include "isa/array_steps.hpp"

namespace tilesim {

/// Holds a bank's operand as the cells get it, as [channel][point]. A point is a pixel, or a filter's tap.
struct OpenedBank {
  int64_t points = 0;
  std::vector<float> values;
  std::vector<float> scales;  ///< Each value has one, if they are applied on promotion.
};

OpenedBank open_inputs(const Convolve& work, const Block& block, const std::byte* bank);
/// The layout is [N][K] instead, for the values and for any scales.
OpenedBank open_filters(const Convolve& work, const Block& block, const std::byte* bank);

}  // namespace tilesim
