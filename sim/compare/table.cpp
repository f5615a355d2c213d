#include "sim/compare/table.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include "support/arithmetic.hpp"
#include "support/tables.hpp"

namespace tilesim {
namespace {

Names labels_of(const Cell& cell) {
  return {cell.layer, cell.arch, cell.format, cell.partials, cell.algorithm};
}

/// Over that of the layer's first cell that ran.
double relative_time(const std::vector<Cell>& cells, const Cell& cell) {
  const auto first = std::find_if(cells.begin(), cells.end(), [&](const Cell& other) {
    return other.layer == cell.layer && other.figures;
  });
  return cell.figures.value().seconds / first->figures.value().seconds;
}

std::string sqnr_text(const Figures& figures) {
  if (!figures.sqnr_db) return "";
  if (*figures.sqnr_db <= worst_sqnr_db) return "-inf";
  return std::isinf(*figures.sqnr_db) ? "exact" : fmt::format("{:.1f}", *figures.sqnr_db);
}

}  // namespace

std::string to_markdown(const std::vector<Cell>& cells) {
  std::vector<Names> rows{{"layer", "arch", "format", "partials", "algorithm", "cycles", "us", "relative",
                           "issued MACs", "tile KiB", "SQNR dB"}};
  std::string reasons;
  int failures = 0;
  for (const Cell& cell : cells) {
    Names& row = rows.emplace_back(labels_of(cell));
    if (const auto& figures = cell.figures) {
      row.insert(row.end(),
                 {with_separators(figures->cycles), fmt::format("{:.2f}", figures->seconds * 1e6),
                  fmt::format("{:.2f}", relative_time(cells, cell)), with_separators(figures->issued_macs),
                  fmt::format("{:.1f}", real(figures->peak_tile_bytes) / 1024), sqnr_text(*figures)});
    } else {
      row.push_back(fmt::format("note {}", ++failures));
      reasons += fmt::format("{}. {}\n", failures, markdown_text(cell.failure.value().what()));
    }
    row.resize(rows.front().size());
  }
  return fmt::format("{}{}{}", markdown_table(rows, labels_of({}).size()), reasons.empty() ? "" : "\n",
                     reasons);
}

std::string to_csv(const std::vector<Cell>& cells) {
  std::vector<Names> rows{{"layer", "arch", "format", "partials", "algorithm", "cycles", "seconds",
                           "relative_time", "issued_macs", "peak_tile_bytes", "sqnr_db", "error"}};
  for (const Cell& cell : cells) {
    Names& row = rows.emplace_back(labels_of(cell));
    if (const auto& figures = cell.figures) {
      row.insert(row.end(), {std::to_string(figures->cycles), fmt::format("{}", figures->seconds),
                             fmt::format("{}", relative_time(cells, cell)),
                             std::to_string(figures->issued_macs), std::to_string(figures->peak_tile_bytes),
                             figures->sqnr_db ? fmt::format("{}", *figures->sqnr_db) : ""});
    }
    row.resize(rows.front().size());
    if (cell.failure) row.back() = cell.failure->what();
  }
  return csv_table(rows);
}

}  // namespace tilesim
