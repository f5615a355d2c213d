#include "models/arch/modes.hpp"

#include <algorithm>

#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

/// A scale for a whole row needs no hardware, because the vector unit can apply it to the partials.
bool can_scale(const MatrixMode& mode, const Factor& factor) {
  const int64_t length = factor.block_length.value_or(0);
  return length == 0 || (mode.scale_block > 0 && length % mode.scale_block == 0);
}

const Format* own_format(const MatrixMode& mode, size_t side, const Factor& factor) {
  if (factor.format->is_scaled() && mode.takes(*factor.format, side)) return factor.format;
  const Format& element = factor.format->element();
  return mode.takes(element, side) && can_scale(mode, factor) ? &element : nullptr;
}

/// Narrow elements keep their scales beside them. Wider ones are multiplied by theirs, which takes float32.
bool can_widen(const MatrixMode& mode, const Factor& factor, const Format& wide) {
  const Format& element = factor.format->element();
  if (wide.is_scaled()) return false;
  if (factor.block_length && (wide.bits >= 16 || !can_scale(mode, factor))) return &wide == &formats::float32;
  if (element.is_float()) return can_stand_for(wide, element);
  if (!wide.is_float()) return wide.bits >= element.bits;
  return factor.block_length && wide.fraction_bits + 1 >= element.bits &&
         smallest_positive_value(wide) <= 1 &&
         largest_value(wide) >= real(static_cast<int64_t>(2 * element.sign_bit()));
}

const Format* format_in_mode(const MatrixMode& mode, size_t side, const Factor& factor) {
  if (const Format* own = own_format(mode, side, factor)) return own;
  const std::vector<const Format*>& all = mode.formats_of(side);
  const auto found = std::find_if(all.begin(), all.end(),
                                  [&](const Format* wide) { return can_widen(mode, factor, *wide); });
  return found == all.end() ? nullptr : *found;
}

/// Returns whether the mode may compute on the pair. What some mode takes as it is, is never widened, so
/// partials that the unit lacks for it are refused.
bool serves(const TileConfig& tiles, const MatrixMode& mode, const Factor& input, const Factor& weights) {
  if (has_mode_for(tiles, input, weights)) return takes_as_they_are(mode, input, weights);
  if (follows(*weights.format, *input.format) && !serves(tiles, mode, input, input)) return false;
  if (follows(*input.format, *weights.format) && !serves(tiles, mode, weights, weights)) return false;
  return formats_in_mode(mode, input, weights).has_value();
}

/// Returns the narrowest mode that has these partials and passes `suits`, or null if there is none. Of
/// equally narrow ones, it prefers a mode that names the input's format.
template <class Test>
const MatrixMode* narrowest_mode(const TileConfig& tiles, const Factor& input, const Factor& weights,
                                 const Format& partials, const Test& suits) {
  const auto rank = [&](const MatrixMode& mode) {
    return std::pair(mode.operand_bytes(), !mode.takes(*input.format));
  };
  const MatrixMode* best = nullptr;
  for (const MatrixMode& mode : tiles.modes) {
    if (&partials_in_mode(mode, input, weights) != &partials || !suits(mode)) continue;
    if (best == nullptr || rank(mode) < rank(*best)) best = &mode;
  }
  return best;
}

}  // namespace

std::optional<std::array<const Format*, 2>> formats_in_mode(const MatrixMode& mode, const Factor& input,
                                                            const Factor& weights) {
  const std::array factors{input, weights};
  std::array formats{format_in_mode(mode, 0, input), format_in_mode(mode, 1, weights)};
  for (const size_t side : {0, 1}) {
    const Format* partner = formats.at(1 - side);
    if (own_format(mode, side, factors.at(side)) == nullptr && partner != nullptr &&
        mode.takes(*partner, side) && follows(*factors.at(side).format, *factors.at(1 - side).format)) {
      formats.at(side) = partner;
    }
  }
  return formats[0] != nullptr && formats[1] != nullptr ? std::optional(formats) : std::nullopt;
}

bool takes_as_they_are(const MatrixMode& mode, const Factor& input, const Factor& weights) {
  return own_format(mode, 0, input) != nullptr && own_format(mode, 1, weights) != nullptr;
}

const Format& partials_in_mode(const MatrixMode& mode, const Factor& input, const Factor& weights) {
  return !mode.partials->is_float() && (input.block_length || weights.block_length) ? formats::float32
                                                                                    : *mode.partials;
}

const MatrixMode* mode_for(const TileConfig& tiles, const Factor& input, const Factor& weights,
                           const Format& partials) {
  return narrowest_mode(tiles, input, weights, partials,
                        [&](const MatrixMode& mode) { return serves(tiles, mode, input, weights); });
}

const MatrixMode* default_mode_for(const TileConfig& tiles, const Factor& input, const Factor& weights) {
  const Format& leader = follows(*input.format, *weights.format) ? *weights.format : *input.format;
  const Format& preferred = input.block_length ? formats::float32 : default_partials(leader);
  for (const Format* partials : {&preferred, &formats::float32, &formats::float16}) {
    if (const MatrixMode* mode = mode_for(tiles, input, weights, *partials)) return mode;
  }
  return nullptr;
}

const MatrixMode* lane_mode_for(const TileConfig& tiles, const Factor& input, const Factor& weights,
                                const Format& partials) {
  return narrowest_mode(tiles, input, weights, partials, [&](const MatrixMode& mode) {
    return tiles.lane_taps(mode) != 0 && mode.weights.empty() && formats_in_mode(mode, input, weights);
  });
}

bool has_mode_for(const TileConfig& tiles, const Factor& input, const Factor& weights) {
  return std::any_of(tiles.modes.begin(), tiles.modes.end(),
                     [&](const MatrixMode& mode) { return takes_as_they_are(mode, input, weights); });
}

}  // namespace tilesim
