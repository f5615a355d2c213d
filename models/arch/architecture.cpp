#include "models/arch/architecture.hpp"

#include <algorithm>

#include "support/arithmetic.hpp"

namespace tilesim {

bool MatrixMode::takes(const Format& format, size_t side) const {
  return std::count(formats_of(side).begin(), formats_of(side).end(), &format) > 0;
}

bool ArrayConfig::takes(const Format& format) const {
  return std::any_of(operands.begin(), operands.end(), [&](const std::string& name) {
    return name == format.name || name == format.element().name;
  });
}

double ArrayConfig::rate_of(const Format& format) const {
  const auto found = std::find_if(rates.begin(), rates.end(),
                                  [&](const FormatRate& own) { return own.format == &format.element(); });
  return found == rates.end() ? 1 : found->rate;
}

int64_t TileConfig::block_outputs(const MatrixMode& mode) const {
  return matrix_units / mode.units_per_output;
}

double TileConfig::macs_per_cycle(const MatrixMode& mode) const {
  return static_cast<double>(mode.block_inputs * block_outputs(mode) * workers) /
         static_cast<double>(mode.slots_per_position * slot_cycles());
}

int64_t TileConfig::lane_taps(const MatrixMode& mode) const {
  if (mode.operands.front()->is_narrow()) return 0;
  return mode.operand_bytes() <= 2 ? lanes.taps_16_bit : lanes.taps_32_bit;
}

const MatrixMode* TileConfig::find_mode(const Format& input, const Format& weights,
                                        const Format& partials) const {
  const auto found = std::find_if(modes.begin(), modes.end(), [&](const MatrixMode& mode) {
    return mode.takes(input) && mode.takes(weights, 1) && mode.partials == &partials;
  });
  return found == modes.end() ? nullptr : &*found;
}

int64_t Architecture::cycles_of_ns(double nanoseconds) const {
  return whole_cycles(nanoseconds * clock_mhz / 1000);
}

double Architecture::peak_tflops(const MatrixMode& mode) const {
  return 2 * static_cast<double>(tiles.count) * tiles.macs_per_cycle(mode) * clock_mhz / 1e6;
}

}  // namespace tilesim
