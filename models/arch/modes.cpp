#include "models/arch/modes.hpp"

#include <algorithm>

namespace tilesim {
namespace {

/// Returns whether the mode may compute on the format. A format that some mode supports directly is never
/// widened, so partials that the unit lacks for that format are refused.
bool serves(const TileConfig& tiles, const MatrixMode& mode, const Format& format) {
  return has_mode_for(tiles, format) ? mode.takes(format) : format_in_mode(mode, format) != nullptr;
}

/// Returns the narrowest mode that has these partials and passes `suits`, or null if there is none.
template <class Test>
const MatrixMode* narrowest_mode(const TileConfig& tiles, const Format& partials, const Test& suits) {
  const MatrixMode* best = nullptr;
  for (const MatrixMode& mode : tiles.modes) {
    if (mode.partials != &partials || !suits(mode)) continue;
    if (best == nullptr || mode.operand_bytes() < best->operand_bytes()) best = &mode;
  }
  return best;
}

}  // namespace

const Format* format_in_mode(const MatrixMode& mode, const Format& format) {
  if (mode.takes(format)) return &format;
  const auto holds = [&](const Format* wide) { return can_stand_for(*wide, format); };
  const auto found = std::find_if(mode.operands.begin(), mode.operands.end(), holds);
  return found == mode.operands.end() ? nullptr : *found;
}

const MatrixMode* mode_for(const TileConfig& tiles, const Format& first, const Format& second,
                           const Format& partials) {
  return narrowest_mode(tiles, partials, [&](const MatrixMode& mode) {
    return serves(tiles, mode, first) && serves(tiles, mode, second);
  });
}

const MatrixMode* default_mode_for(const TileConfig& tiles, const Format& first, const Format& second) {
  for (const Format* partials : {&default_partials(first), &formats::float32, &formats::float16}) {
    if (const MatrixMode* mode = mode_for(tiles, first, second, *partials)) return mode;
  }
  return nullptr;
}

const MatrixMode* lane_mode_for(const TileConfig& tiles, const Format& first, const Format& second,
                                const Format& partials) {
  return narrowest_mode(tiles, partials, [&](const MatrixMode& mode) {
    return tiles.lane_taps(mode) != 0 && format_in_mode(mode, first) != nullptr &&
           format_in_mode(mode, second) != nullptr;
  });
}

bool has_mode_for(const TileConfig& tiles, const Format& format) {
  return std::any_of(tiles.modes.begin(), tiles.modes.end(),
                     [&](const MatrixMode& mode) { return mode.takes(format); });
}

}  // namespace tilesim
