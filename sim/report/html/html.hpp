#pragma once

#include "support/text.hpp"

namespace tilesim {

/// Escapes text for element content or a quoted attribute. All parameters here but `markup` are plain text.
std::string escaped(std::string_view text);

struct Card {
  std::string label;
  std::string value;
  std::string note;
};

std::string cards(const std::vector<Card>& all);

/// Two narrow panels stand side by side.
std::string panel(std::string_view title, std::string_view note, const std::string& markup,
                  bool is_wide = true);

/// Returns an empty string if there are no warnings.
std::string warnings_panel(const Names& warnings);

struct TableCell {
  std::string text;
  std::optional<double> number;  ///< A cell sorts by its number, or else by its text.
};

/// A click on a heading sorts by that column.
std::string sortable_table(const Names& headings, const std::vector<std::vector<TableCell>>& rows);

/// Returns a self-contained HTML document, which refers to no other file.
std::string html_report(std::string_view title, std::string_view subtitle, const std::string& markup);

}  // namespace tilesim
