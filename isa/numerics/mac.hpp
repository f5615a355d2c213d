// How a matrix unit adds up its products.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "isa/numerics/format.hpp"

namespace tilesim {

/// The output channels that the SIMD kernel works on at once. This is the host's blocking, not the chip's.
inline constexpr int64_t panel_width = 16;

/// Every position's dot products with one panel of weights, block by block. All values are decoded already.
struct PanelProduct {
  const float* inputs;
  std::span<const int64_t> position_offsets;  ///< Into `inputs`, one a position.
  std::span<const int64_t> block_offsets;  ///< Added to those, one a weight block, in the order of summation.
  int64_t block_depth;
  const float* weights;  ///< [block][block_depth][panel_width]
  const float* scales;   ///< [block][panel_width], each a power of two.
  int64_t scale_stride;  ///< From one block's scales to the next: 0 or panel_width.
  float* partials;       ///< [position][panel_width], rows `partials_stride` apart; updated in place.
  int64_t partials_stride;
  const Format* partials_format;  ///< float16 or float32.
};

/// A MAC unit: its scalar definition for one weight block, and a kernel that is tested equal to it.
struct MacUnit {
  std::string_view name;
  float (*accumulate_block)(float partial, std::span<const float> inputs, std::span<const float> weights,
                            int log2_scale, const Format& partials);
  void (*multiply_panel)(const PanelProduct& product);
};

const MacUnit& mac_unit_named(std::string_view name, const Location& where);

/// Turns `rows` (at most panel_width) weight rows of `depth` values into [depth][panel_width], zero-padded.
void pack_panel(const float* weights, int64_t row_stride, int64_t rows, int64_t depth, float* panel);

}  // namespace tilesim
