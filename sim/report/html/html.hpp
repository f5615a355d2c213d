#pragma once

#include "support/text.hpp"

namespace tilesim {

/// Safe between tags and in a quoted attribute. The functions here take text, except where they say markup.
std::string escaped(std::string_view text);

struct Card {
  std::string label;
  std::string metric_value;
  std::string note;
};

std::string cards(const std::vector<Card>& all);

/// Two narrow ones stand side by side.
std::string panel(std::string_view title, std::string_view note, const std::string& markup,
                  bool is_wide = true);

/// Nothing for none.
std::string warnings_panel(const Names& warnings);

struct Cell {
  std::string text;
  std::optional<double> number;  ///< What it is sorted by, if not its text.
};

/// A click on a heading sorts by that column.
std::string sortable_table(const Names& headings, const std::vector<std::vector<Cell>>& rows);

/// It refers to nothing outside itself.
std::string html_report(std::string_view title, std::string_view subtitle, const std::string& markup);

}  // namespace tilesim
