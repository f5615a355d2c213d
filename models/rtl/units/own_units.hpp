// tilesim's own cast unit and dot-product unit, described as a user's would be.
#pragma once

#include <filesystem>
#include <vector>

#include "models/rtl/units/unit.hpp"

namespace tilesim {

// `sources` are a changed copy of the RTL, or none.

RtlUnit own_cast_unit(const std::vector<std::filesystem::path>& sources);

/// For operands like these, and so many products at a time as the record needs. Refuses what it does not
/// implement.
RtlUnit own_dot_unit(const std::vector<std::filesystem::path>& sources, const MacRecord& mac,
                     const Format& operands, int64_t block_depth);

/// Refuses a format that the setting lacks.
void require_format(const RtlUnit& unit, const FormatSetting& setting, const Format& format);

}  // namespace tilesim
