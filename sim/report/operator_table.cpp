#include "sim/report/operator_table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/report/metrics.hpp"
#include "support/text.hpp"

namespace tilesim {
namespace {

std::string kind_with_fused(const OperatorReport& op) {
  std::string kind = op.kind;
  for (const FusedOperator& part : op.fused) {
    kind += fmt::format("+{}", part.type == "batch_norm" ? "bn" : part.type);
  }
  return kind;
}

/// The table shows only the columns that apply to the units that ran.
class OperatorTable {
 public:
  explicit OperatorTable(const Report& report)
      : report_(report),
        shows_units_(!uses_only_tiles(report)),
        shows_tiles_(uses_unit(report, Unit::tiles)),
        activities_(shown_activities(report)) {}

  std::string text() const {
    std::vector<Names> rows{header()};
    for (const OperatorReport& op : report_.operators) {
      Names& row = rows.emplace_back(
          labels({short_name(op.name), kind_with_fused(op), std::string(op.type.format->name)},
                 name_of(op.unit), op.bound, op.tiles > 0 ? with_separators(op.tiles) : ""));
      add_metrics(op.performance, row);
      if (!op.errors) continue;
      row.push_back(sqnr_text(op.errors->own.sqnr_db));
      rows.front().resize(row.size(), "own SQNR");
    }
    add_metrics(report_.total, rows.emplace_back(labels({"total", "", ""}, "", "", "")));
    return aligned_columns(rows, shows_units_ ? 5 : 3);
  }

 private:
  Names labels(Names cells, std::string_view unit, std::string_view bound, const std::string& tiles) const {
    if (shows_units_) cells.insert(cells.end(), {std::string(unit), std::string(bound)});
    if (shows_tiles_) cells.push_back(tiles);
    return cells;
  }

  Names header() const {
    Names cells = labels({"operator", "kind", "result"}, "unit", "bound", "tiles");
    cells.emplace_back("cycles");
    for (const Activity activity : activities_) cells.emplace_back(name_of(activity));
    if (shows_units_) cells.emplace_back("DRAM bytes");
    cells.insert(cells.end(), {"MACs", "of peak"});
    return cells;
  }

  void add_metrics(const Performance& performance, Names& cells) const {
    cells.push_back(with_separators(performance.cycles));
    for (const Activity activity : activities_) {
      cells.push_back(with_separators(performance.breakdown[activity]));
    }
    if (shows_units_) {
      cells.push_back(with_separators(performance.dram_read_bytes + performance.dram_written_bytes));
    }
    cells.push_back(performance.macs > 0 ? with_separators(performance.macs) : "");
    cells.push_back(performance.issued_macs > 0 ? percent(performance.utilization()) : "");
  }

  const Report& report_;
  bool shows_units_;
  bool shows_tiles_;
  std::vector<Activity> activities_;
};

}  // namespace

bool uses_unit(const Report& report, Unit unit) {
  return std::any_of(report.operators.begin(), report.operators.end(),
                     [&](const OperatorReport& op) { return op.unit == unit; });
}

bool uses_only_tiles(const Report& report) {
  return !uses_unit(report, Unit::array) && !uses_unit(report, Unit::host);
}

std::vector<Activity> shown_activities(const Report& report) {
  using enum Activity;
  if (uses_only_tiles(report) && report.total.breakdown[memory] == 0) {
    return {compute, rearrange, exchange, sync};
  }
  if (uses_only_tiles(report)) return {compute, rearrange, exchange, sync, memory};
  if (!uses_unit(report, Unit::tiles)) return {compute, memory, host};
  return {compute, rearrange, exchange, sync, memory, host};
}

std::string operator_table(const Report& report) { return OperatorTable(report).text(); }

}  // namespace tilesim
