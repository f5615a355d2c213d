// These functions choose the matrix unit's mode for a pair of formats. The compiler and the commands
// `formats` and `show` all use them.
#pragma once

#include <array>
#include <optional>

#include "models/arch/architecture.hpp"

namespace tilesim {

/// A factor is one operand of a product. Its scales are its format's, or else a model has given them.
struct Factor {
  const Format* format;
  std::optional<int64_t>
      block_length;  ///< So many elements along the sum share a scale, or with zero all do.

  Factor(const Format& own) : format(&own) {
    if (own.is_scaled()) block_length = own.scaling.block.length;
  }
};

/// Returns whether the factor is widened to its partner's format, as the weights of a weight-only format are.
inline bool follows(const Format& factor, const Format& partner) {
  return partner.is_float() && !partner.is_narrow() && factor.bits < partner.bits;
}

/// Returns the formats in which the mode multiplies the input and the weights: their own, their elements', or
/// wider ones. Returns nothing if it cannot.
std::optional<std::array<const Format*, 2>> formats_in_mode(const MatrixMode& mode, const Factor& input,
                                                            const Factor& weights);
/// Returns whether the mode multiplies the two without widening either.
bool takes_as_they_are(const MatrixMode& mode, const Factor& input, const Factor& weights);
/// Returns the mode's partials, which for integers with scales are float32 in the place of int32.
const Format& partials_in_mode(const MatrixMode& mode, const Factor& input, const Factor& weights);

/// Returns the narrowest mode that multiplies the two with these partials, or null if there is none.
const MatrixMode* mode_for(const TileConfig& tiles, const Factor& input, const Factor& weights,
                           const Format& partials);
/// Chooses a mode when no partials format is requested. It prefers the default partials, then the widest that
/// the tiles support. Returns null if the tiles cannot multiply the pair at all.
const MatrixMode* default_mode_for(const TileConfig& tiles, const Factor& input, const Factor& weights);
/// Returns the lane kernel's mode, or null. FP8 is widened for that kernel even if another mode supports FP8.
const MatrixMode* lane_mode_for(const TileConfig& tiles, const Factor& input, const Factor& weights,
                                const Format& partials);

/// Returns whether any mode multiplies the two without widening either.
bool has_mode_for(const TileConfig& tiles, const Factor& input, const Factor& weights);

}  // namespace tilesim
