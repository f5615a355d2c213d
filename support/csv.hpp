#pragma once

#include <filesystem>

#include "support/error.hpp"
#include "support/text.hpp"

namespace tilesim {

struct CsvRow {
  Location location;
  Names cells;  ///< Each cell is trimmed, and empty cells at the end of the row are dropped.
};

/// Skips empty rows and rows that start with '#'. Cells may be quoted, and are separated by commas,
/// semicolons or tabs, whichever the file has most of.
std::vector<CsvRow> read_csv(const std::filesystem::path& path);

}  // namespace tilesim
