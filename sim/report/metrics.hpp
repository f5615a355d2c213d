// How the tables for people write names and numbers.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "models/arch/architecture.hpp"
#include "models/rtl/cosim.hpp"

namespace tilesim {

/// Converters join the names of all the layers that they fuse, and exporters give whole paths.
std::string short_name(std::string_view name);
/// "a, b, c and 5 more"
std::string short_list(Names names);

std::string percent(double fraction);
std::string share_of(int64_t part, int64_t whole);
std::string duration(double seconds);
/// "1.25 mJ"
std::string with_prefix(double value, std::string_view unit);
/// "1,472 tiles at 1500 MHz"
std::string units_text(const Architecture& arch);

/// "sram 41%, mac 20%", from the largest down to a hundredth.
std::string itemized_text(std::span<const std::string_view> names, std::span<const double> amounts);

std::string cosim_text(const CosimCounts& counts);
std::string sqnr_text(const std::optional<double>& sqnr_db);

}  // namespace tilesim
