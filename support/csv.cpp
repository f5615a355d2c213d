#include "support/csv.hpp"

#include <algorithm>

#include "support/files.hpp"

namespace tilesim {
namespace {

char separator_of(std::string_view text) {
  const auto fewer = [&](char a, char b) {
    return std::count(text.begin(), text.end(), a) < std::count(text.begin(), text.end(), b);
  };
  // A file with another separator may use tabs just to align its cells.
  const char mark = std::max(',', ';', fewer);
  const auto lines = std::count(text.begin(), text.end(), '\n');
  return std::count(text.begin(), text.end(), mark) > lines ? mark : std::max(mark, '\t', fewer);
}

/// Removes one row from the front of `text`, and advances `where` by the row's lines.
Names take_cells(std::string_view& text, char separator, Location& where) {
  const Location start = where;
  Names cells(1);
  bool is_quoted = false;
  while (!text.empty()) {
    const char c = text.front();
    text.remove_prefix(1);
    where.line += c == '\n' ? 1 : 0;
    if (!is_quoted && c == '\n') break;
    if (c == '"' && is_quoted && text.starts_with('"')) {
      cells.back() += c;
      text.remove_prefix(1);
    } else if (c == '"' && (is_quoted || trimmed(cells.back()).empty())) {
      is_quoted = !is_quoted;
    } else if (c == separator && !is_quoted) {
      cells.emplace_back();
    } else {
      cells.back() += c;
    }
  }
  if (is_quoted) throw InputError(start, "a quote is never closed");
  return cells;
}

}  // namespace

std::vector<CsvRow> read_csv(const std::filesystem::path& path) {
  const std::string file = read_text_file(path);
  const char separator = separator_of(file);
  std::vector<CsvRow> rows;
  Location where{path.string(), 1};
  for (std::string_view text = file; !text.empty();) {
    CsvRow row{where};
    for (const std::string& cell : take_cells(text, separator, where)) row.cells.emplace_back(trimmed(cell));
    while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
    if (!row.cells.empty() && !row.cells.front().starts_with('#')) rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace tilesim
