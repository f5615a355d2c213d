// How the tables for people write names and numbers.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include "models/rtl/cosim.hpp"

namespace tilesim {

/// Converters join the names of all the layers that they fuse, and exporters give whole paths.
std::string short_name(std::string_view name);

std::string percent(double fraction);
std::string share_of(int64_t part, int64_t whole);
std::string duration(double seconds);
std::string cosim_text(const CosimCounts& counts);
std::string sqnr_text(const std::optional<double>& sqnr_db);

}  // namespace tilesim
