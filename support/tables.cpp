#include "support/tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace tilesim {
namespace {

std::string csv_text(std::string_view cell) {
  std::string text = printable(cell);
  const size_t first = text.find_first_not_of(' ');
  if (first != std::string::npos && first == text.find_first_of("=+-@") && !parse_real(text)) {
    text.insert(0, 1, '\'');
  }
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  return fmt::format("\"{}\"", replaced(text, "\"", "\"\""));
}

}  // namespace

std::string markdown_text(std::string_view cell) {
  const std::string text = printable(cell);
  const auto is_alphanumeric = [&](size_t i) {
    return i < text.size() && std::isalnum(static_cast<unsigned char>(text[i])) != 0;
  };
  std::string escaped;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool inside_word = i > 0 && is_alphanumeric(i - 1) && is_alphanumeric(i + 1);
    if (std::string_view(R"(\|`*~[]<>&$)").find(text[i]) != std::string_view::npos ||
        (text[i] == '_' && !inside_word)) {
      escaped += '\\';
    }
    escaped += text[i];
  }
  return escaped;
}

std::string markdown_table(const std::vector<Names>& rows, size_t left_aligned) {
  std::vector<Names> cells = rows;
  std::vector<size_t> widths(rows.front().size(), 3);
  for (Names& row : cells) {
    for (size_t column = 0; column < row.size(); ++column) {
      row[column] = markdown_text(row[column]);
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  Names& rule = *cells.emplace(cells.begin() + 1);
  for (const size_t width : widths) {
    rule.push_back(fmt::format("{:->{}}", rule.size() < left_aligned ? "" : ":", width));
  }
  std::string text;
  for (const Names& row : cells) {
    for (size_t column = 0; column < row.size(); ++column) {
      text += fmt::format(fmt::runtime(column < left_aligned ? "| {:<{}} " : "| {:>{}} "), row[column],
                          widths[column]);
    }
    text += "|\n";
  }
  return text;
}

std::string csv_table(const std::vector<Names>& rows) {
  std::string text;
  for (Names row : rows) {
    std::transform(row.begin(), row.end(), row.begin(), csv_text);
    text += joined(row, ",") + "\n";
  }
  return text;
}

}  // namespace tilesim
