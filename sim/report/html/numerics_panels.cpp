#include <fmt/format.h>

#include <cmath>

#include "sim/report/html/html.hpp"
#include "sim/report/html/panels.hpp"
#include "sim/report/metrics.hpp"
#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

const Names ranges{"normal", "beyond the format", "subnormal"};

std::string histogram(const std::string& title, const RangeUse& use) {
  constexpr int most_below = 8;
  if (use.exponents.empty()) return "";
  const Format& format = use.element_format();
  const int smallest = std::ilogb(smallest_positive_value(format));
  const int largest = format.highest_exponent();
  // Show only part of a wide format's range, because the whole would squeeze the values into a few pixels.
  const int first = format.bits > 16 || format.exponent_bits() > 5
                        ? std::max(use.exponents.begin()->first, use.exponents.rbegin()->first - 32)
                        : smallest - most_below;
  const int last = format.exponent_bits() > 5 ? use.exponents.rbegin()->first + 1 : largest + 2;
  std::map<int, int64_t> counts;
  int64_t tallest = 1;
  for (const auto& [exponent, count] : use.exponents) {
    tallest = std::max(tallest, counts[std::clamp(exponent, first, last)] += count);
  }
  Chart chart({"exponent", first - 0.5, last + 0.5}, {"", 0, real(tallest)}, 280, 104);
  chart.box({std::max(smallest, first) - 0.5, 0}, {std::min(largest, last) + 0.5, real(tallest)}, "#8882",
            fmt::format("the range of {}", format.name));
  for (const auto& [exponent, count] : counts) {
    size_t range = exponent < format.lowest_normal_exponent() ? 2 : 0;
    if (exponent < smallest || exponent > largest) range = 1;
    chart.box(
        {exponent - 0.42, 0}, {exponent + 0.42, std::max(real(count), real(tallest) / 50)}, colours.at(range),
        fmt::format("2^{}{}: {} values", exponent, exponent == first || exponent == last ? " and beyond" : "",
                    with_separators(count)));
  }
  return fmt::format("<div>{}<br>{}{}</div>", escaped(title),
                     escaped(fmt::format("{}, {}", use.format->name, sqnr_text(use.rounding.sqnr_db))),
                     chart.markup());
}

}  // namespace

std::string error_panel(const Report& report) {
  constexpr double floor_db = -20;
  double lowest = 0;
  std::optional<double> highest;
  for (const OperatorReport& op : report.operators) {
    if (!op.errors) continue;
    for (const auto& sqnr_db : {op.errors->own.sqnr_db, op.errors->cumulative.sqnr_db}) {
      if (!sqnr_db) continue;
      lowest = std::clamp(*sqnr_db, floor_db, lowest);
      highest = std::max(highest.value_or(10), *sqnr_db);
    }
  }
  if (!highest) return "";
  Chart chart = layer_chart(report, {"SQNR in dB", lowest, 1.08 * *highest});
  std::vector<Spot> trend;
  for (int64_t column = 0; const OperatorReport& op : report.operators) {
    const double middle = real(column++) + 0.5;
    if (!op.errors) continue;
    const std::string tip =
        fmt::format("{}: own {}, cumulative {}", op.name, sqnr_text(op.errors->own.sqnr_db),
                    sqnr_text(op.errors->cumulative.sqnr_db));
    if (const auto own = op.errors->own.sqnr_db) {
      chart.box({middle - 0.4, 0}, {middle + 0.4, std::max(*own, floor_db)}, colours[2], tip);
    }
    if (const auto all = op.errors->cumulative.sqnr_db) {
      chart.dot(trend.emplace_back(Spot{middle, std::max(*all, floor_db)}), 3, colours[1], 1, tip);
    }
  }
  chart.line(trend, colours[1]);
  return panel("Error by layer", "Against float64; higher is better. An exact result has no mark.",
               chart.markup() + legend(Names{"", "cumulative", "its own"}));
}

std::string exponent_panel(const Report& report) {
  std::string markup;
  for (const OperatorReport& op : report.operators) {
    if (!op.errors || !op.errors->diagnosis) continue;
    for (const auto& [tensor, use] : op.errors->diagnosis->ranges) {
      markup += histogram(fmt::format("{}: {}", short_name(op.name), tensor), use);
    }
  }
  if (markup.empty()) return "";
  return panel("Exponents",
               "Of each tensor's values, scaled but not yet rounded, against its format's range in grey.",
               "<div class=many>" + markup + "</div>" + legend(ranges));
}

}  // namespace tilesim
