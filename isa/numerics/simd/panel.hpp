// The Highway kernels that equal accumulate() on many dot products at once.
#pragma once

#include <cstdint>
#include <span>

#include "isa/numerics/mac.hpp"

namespace tilesim {

/// The output channels that a kernel works on at once. This is the host's blocking, not the chip's.
inline constexpr int64_t panel_width = 16;

/// Every position's dot products with one panel of weights, block by block. All values are decoded already.
struct PanelProduct {
  DotFormats formats;
  const float* inputs;
  std::span<const int64_t> position_offsets;  ///< Into `inputs`, one a position.
  std::span<const int64_t> block_offsets;  ///< Added to those, one a weight block, in the order of summation.
  const float* weights;                    ///< [block][block_depth][panel_width]
  const float* scales;                     ///< [panel_width], each a power of two.
  float* partials;  ///< [position][panel_width], rows `partials_stride` apart; updated in place.
  int64_t partials_stride;
};

/// For fused multiply-adds that are promoted after each block.
void multiply_panel_fused(const PanelProduct& product);
/// For any record.
void multiply_panel_grouped(const MacRecord& mac, const PanelProduct& product);

inline void multiply_panel(const MacRecord& mac, const PanelProduct& product) {
  const int64_t depth = product.formats.block_depth;
  if (mac.is_fused_multiply_add() && mac.run_length(depth) == depth) return multiply_panel_fused(product);
  multiply_panel_grouped(mac, product);
}

/// Turns `rows` (at most panel_width) weight rows of `depth` values into [depth][panel_width], zero-padded.
void pack_panel(const float* weights, int64_t row_stride, int64_t rows, int64_t depth, float* panel);

}  // namespace tilesim
