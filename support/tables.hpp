// Tables for other programs. Whatever a cell holds, it stays text: no markup, and no spreadsheet formula.
#pragma once

#include "support/text.hpp"

namespace tilesim {

std::string markdown_text(std::string_view cell);
/// The first row is the header. The first `left_aligned` columns are flush left, and the rest flush right.
std::string markdown_table(const std::vector<Names>& rows, size_t left_aligned);
/// RFC 4180's quoting, with plain line feeds.
std::string csv_table(const std::vector<Names>& rows);

}  // namespace tilesim
