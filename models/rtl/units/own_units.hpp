// These functions describe tilesim's own cast and dot-product units in the same way as a user's unit.
#pragma once

#include <filesystem>
#include <vector>

#include "models/rtl/units/unit.hpp"

namespace tilesim {

// In both functions, `sources` is a modified copy of the RTL, or empty for the built-in RTL.

RtlUnit own_cast_unit(const std::vector<std::filesystem::path>& sources);

/// Returns a unit for operands as wide as `operands`, with as many products per pass as the MAC record needs.
/// Throws if the RTL does not implement the record or the format.
RtlUnit own_dot_unit(const std::vector<std::filesystem::path>& sources, const MacRecord& mac,
                     const Format& operands, int64_t block_depth);

/// Refuses a format that the setting lacks.
void require_format(const RtlUnit& unit, const FormatSetting& setting, const Format& format);

}  // namespace tilesim
