#pragma once

#include <filesystem>

#include "support/error.hpp"
#include "support/text.hpp"

namespace tilesim {

struct CsvRow {
  Location location;
  Names cells;  ///< Trimmed, and without the empty ones at the end.
};

/// Without empty rows and those that start with '#'. Cells are parted by commas, semicolons or tabs,
/// whichever the file has most of, and may be quoted.
std::vector<CsvRow> read_csv(const std::filesystem::path& path);

}  // namespace tilesim
