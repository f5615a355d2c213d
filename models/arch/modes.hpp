// These functions choose the matrix unit's mode for a pair of formats. The compiler and the commands
// `formats` and `show` all use them.
#pragma once

#include "models/arch/architecture.hpp"

namespace tilesim {

/// Returns the format that the mode computes an operand in: the operand's own, or a wider one that holds all
/// its values. Returns null if the mode supports neither.
const Format* format_in_mode(const MatrixMode& mode, const Format& format);

/// Returns the narrowest mode that multiplies the two formats with these partials, or null if there is none.
const MatrixMode* mode_for(const TileConfig& tiles, const Format& first, const Format& second,
                           const Format& partials);

/// Chooses a mode when no partials format is requested. It prefers the default partials, then the widest that
/// the tiles support. Returns null if the tiles cannot multiply the pair at all.
const MatrixMode* default_mode_for(const TileConfig& tiles, const Format& first, const Format& second);

/// Returns the lane kernel's mode, or null. FP8 is widened for that kernel even if another mode supports FP8.
const MatrixMode* lane_mode_for(const TileConfig& tiles, const Format& first, const Format& second,
                                const Format& partials);

/// Returns whether any mode supports the format without widening it.
bool has_mode_for(const TileConfig& tiles, const Format& format);

}  // namespace tilesim
