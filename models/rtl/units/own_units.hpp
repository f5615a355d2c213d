// These functions describe tilesim's own cast and dot-product units in the same way as a user's unit.
#pragma once

#include <filesystem>
#include <vector>

#include "models/rtl/units/unit.hpp"

namespace tilesim {

/// Returns the format's code in the RTL, or nothing if that lacks it.
std::optional<uint32_t> own_format_code(const Format& format);
/// Returns what the record needs that dot_unit lacks, if anything.
std::optional<std::string> dot_unit_lacks(const MacRecord& mac, int64_t block_depth);
/// Returns the parameters that give the record to a dot_unit of this depth.
VerilogValues mac_parameters(const MacRecord& mac, int64_t depth);

// In the next two functions, `sources` is a modified copy of the RTL, or empty for the built-in RTL.

RtlUnit own_cast_unit(const std::vector<std::filesystem::path>& sources);

/// Returns a unit for operands as wide as `operands`, with as many products per pass as the MAC record needs.
/// Throws if the RTL does not implement the record or the format.
RtlUnit own_dot_unit(const std::vector<std::filesystem::path>& sources, const MacRecord& mac,
                     const Format& operands, int64_t block_depth);

/// Refuses a format that the setting lacks.
void require_format(const RtlUnit& unit, const FormatSetting& setting, const Format& format);

}  // namespace tilesim
