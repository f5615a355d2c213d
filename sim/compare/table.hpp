#pragma once

#include "sim/compare/cells.hpp"

namespace tilesim {

/// Returns a table for a person. A cell that failed has no metrics, and its reason stands below the table.
std::string to_markdown(const std::vector<Cell>& cells);
std::string to_csv(const std::vector<Cell>& cells);

}  // namespace tilesim
