// This file writes tables for other programs. Cells are escaped, so none becomes markup or a formula.
#pragma once

#include "support/text.hpp"

namespace tilesim {

std::string markdown_text(std::string_view cell);
/// The first row is the header. The first `left_aligned` columns are flush left, and the rest flush right.
std::string markdown_table(const std::vector<Names>& rows, size_t left_aligned);
/// Quotes cells as RFC 4180 says, but ends lines with a plain line feed.
std::string csv_table(const std::vector<Names>& rows);

}  // namespace tilesim
