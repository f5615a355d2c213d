#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "sim/compare/cells.hpp"
#include "support/arithmetic.hpp"
#include "support/tables.hpp"

namespace tilesim {
namespace {

Names labels_of(const Cell& cell) {
  return {cell.layer, cell.arch, cell.format, cell.partials, cell.algorithm};
}

/// Returns the time of each layer's first cell that ran, which its other cells are measured against.
std::map<std::string, double> baseline_seconds(const std::vector<Cell>& cells) {
  std::map<std::string, double> seconds;
  for (const Cell& cell : cells) {
    if (cell.metrics) seconds.emplace(cell.layer, cell.metrics->seconds);
  }
  return seconds;
}

std::string sqnr_text(const CellMetrics& metrics) {
  if (!metrics.sqnr_db) return "";
  if (*metrics.sqnr_db <= worst_sqnr_db) return "-inf";
  return std::isinf(*metrics.sqnr_db) ? "exact" : fmt::format("{:.1f}", *metrics.sqnr_db);
}

}  // namespace

std::string to_markdown(const std::vector<Cell>& cells) {
  std::vector<Names> rows{{"layer", "arch", "format", "partials", "algorithm", "cycles", "us", "relative",
                           "issued MACs", "tile KiB", "SQNR dB"}};
  const bool has_slow_paths =
      std::any_of(cells.begin(), cells.end(), [](const Cell& cell) { return !cell.slow_path.empty(); });
  if (has_slow_paths) rows.front().emplace_back("slow path");
  Names notes;
  const auto note = [&](const std::string& text) {
    add_once(notes, text);
    return fmt::format("note {}", std::find(notes.begin(), notes.end(), text) - notes.begin() + 1);
  };
  const std::map<std::string, double> baselines = baseline_seconds(cells);
  for (const Cell& cell : cells) {
    Names& row = rows.emplace_back(labels_of(cell));
    if (const auto& metrics = cell.metrics) {
      row.insert(row.end(),
                 {with_separators(metrics->cycles), fmt::format("{:.2f}", metrics->seconds * 1e6),
                  fmt::format("{:.2f}", metrics->seconds / baselines.at(cell.layer)),
                  with_separators(metrics->issued_macs),
                  fmt::format("{:.1f}", real(metrics->peak_tile_bytes) / 1024), sqnr_text(*metrics)});
      if (!cell.slow_path.empty()) row.push_back(note(cell.slow_path));
    } else {
      row.push_back(note(cell.failure.value().what()));
    }
    row.resize(rows.front().size());
  }
  std::string text = markdown_table(rows, labels_of({}).size()) + (notes.empty() ? "" : "\n");
  for (int number = 1; const std::string& reason : notes) {
    text += fmt::format("{}. {}\n", number++, markdown_text(reason));
  }
  return text;
}

std::string to_csv(const std::vector<Cell>& cells) {
  std::vector<Names> rows{{"layer", "arch", "format", "partials", "algorithm", "cycles", "seconds",
                           "relative_time", "issued_macs", "peak_tile_bytes", "sqnr_db", "error",
                           "slow_path"}};
  const std::map<std::string, double> baselines = baseline_seconds(cells);
  for (const Cell& cell : cells) {
    Names& row = rows.emplace_back(labels_of(cell));
    if (const auto& metrics = cell.metrics) {
      row.insert(row.end(), {std::to_string(metrics->cycles), fmt::format("{}", metrics->seconds),
                             fmt::format("{}", metrics->seconds / baselines.at(cell.layer)),
                             std::to_string(metrics->issued_macs), std::to_string(metrics->peak_tile_bytes),
                             metrics->sqnr_db ? fmt::format("{}", *metrics->sqnr_db) : ""});
    }
    row.resize(rows.front().size() - 2);
    row.insert(row.end(), {cell.failure ? cell.failure->what() : "", cell.slow_path});
  }
  return csv_table(rows);
}

}  // namespace tilesim
