// Which of the matrix unit's modes multiplies a pair of formats. The compiler, `formats` and `show` all ask
// here.
#pragma once

#include "models/arch/architecture.hpp"

namespace tilesim {

/// The format that the mode would compute a factor in: its own, or a wider one that holds it. Null if
/// neither.
const Format* format_in_mode(const MatrixMode& mode, const Format& format);

/// Null if the tiles have none.
const MatrixMode* mode_for(const TileConfig& tiles, const Format& first, const Format& second,
                           const Format& partials);

/// Where no partials are asked for: with the usual ones if the tiles offer those, and else with the widest
/// that they offer. Null if they do not multiply the pair at all.
const MatrixMode* default_mode_for(const TileConfig& tiles, const Format& first, const Format& second);

/// For the lane kernel. Null if no mode has one. FP8 is widened for it, even where another mode takes FP8.
const MatrixMode* lane_mode_for(const TileConfig& tiles, const Format& first, const Format& second,
                                const Format& partials);

/// Whether any mode takes the format as it is.
bool has_mode_for(const TileConfig& tiles, const Format& format);

}  // namespace tilesim
