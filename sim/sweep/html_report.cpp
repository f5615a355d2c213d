#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/report/html/chart.hpp"
#include "sim/report/html/html.hpp"
#include "sim/report/metrics.hpp"
#include "sim/sweep/results.hpp"

namespace tilesim {
namespace {

using Results = std::vector<PointResult>;

/// Points are coloured by the first varied key whose values are a few names, or else by the first with few
/// values.
struct Colouring {
  size_t key = 0;
  Names values;

  std::string_view of(const PointResult& result) const {
    if (values.empty()) return colours[0];
    const auto value = std::find(values.begin(), values.end(), value_text(*result.point.values[key]));
    return colours.at(value - values.begin());
  }
};

Colouring colouring_of(const Sweep& sweep, const Results& results) {
  Colouring best;
  for (size_t key = 0; key < sweep.varied_keys.size(); ++key) {
    Names values;
    for (const PointResult& result : results) {
      if (values.size() <= colours.size()) add_once(values, value_text(*result.point.values[key]));
    }
    if (values.size() < 2 || values.size() > colours.size()) continue;
    if (!parse_real(values.front())) return {key, values};
    if (best.values.empty()) best = {key, values};
  }
  return best;
}

/// Returns an axis title and a multiplier, for a unit in which the values need no exponent.
std::pair<std::string, double> shown_unit(const Metric& metric, double largest) {
  if (!metric.is_time() && !metric.is_energy()) return {std::string(metric.name), 1};
  const bool is_tiny = largest < 2e-3;
  std::string title =
      fmt::format("{}{}", is_tiny ? "micro" : "milli", metric.is_time() ? "seconds" : "joules");
  if (const size_t per = metric.name.find("_per_"); per != std::string_view::npos) {
    title += fmt::format(" a {}", metric.name.substr(per + 5));
  }
  if (metric.name.starts_with("first_token")) title += " to the first token";
  return {title, is_tiny ? 1e6 : 1e3};
}

/// Returns the axis and each point's place on it. An exact result is drawn beyond the best finite SQNR.
std::pair<ChartAxis, std::vector<double>> axis_for(const Metric& metric,
                                                   const std::vector<const PointResult*>& shown) {
  double largest = 0;
  for (const PointResult* result : shown) {
    const double value = result->metric_value(metric);
    if (std::isfinite(value)) largest = std::max(largest, value);
  }
  auto [title, factor] = shown_unit(metric, largest);
  std::vector<double> places;
  places.reserve(shown.size());
  for (const PointResult* result : shown) {
    places.push_back(factor * std::min(result->metric_value(metric), largest + 20));
  }
  if (std::count(places.begin(), places.end(), largest + 20) > 0 && metric.name == "sqnr_db") {
    title += fmt::format(", with exact at {:.0f}", largest + 20);
  }
  return {ChartAxis::around(title, places), places};
}

std::string tip_of(const Sweep& sweep, const PointResult& result) {
  Names parts;
  for (const Yaml* value : result.point.values) parts.push_back(value->key + " " + value_text(*value));
  for (const Metric& metric : sweep.objectives) {
    parts.push_back(fmt::format("{} {}", metric.name, metric_text(metric, result.metric_value(metric))));
  }
  return joined(parts);
}

std::string plot(const Sweep& sweep, const std::vector<const PointResult*>& shown, const Colouring& colouring,
                 const Metric& across, const Metric& up) {
  const auto [x, xs] = axis_for(across, shown);
  const auto [y, ys] = axis_for(up, shown);
  Chart chart(x, y, 540, 330);
  for (size_t index = 0; index < shown.size(); ++index) {
    const PointResult& result = *shown[index];
    chart.dot({xs[index], ys[index]}, result.is_pareto ? 5 : 2.5,
              result.is_feasible ? colouring.of(result) : colours.back(), result.is_pareto ? 0.9 : 0.45,
              tip_of(sweep, result));
  }
  Names names = colouring.values;
  for (std::string& name : names) name = sweep.varied_keys[colouring.key] + " " + short_name(name);
  return chart.markup() + legend(names);
}

std::string plots(const Sweep& sweep, const Results& results, const Yaml& workload) {
  std::vector<const PointResult*> shown;
  for (const PointResult& result : results) {
    if (result.point.workload == &workload && result.outcome.status == "ok") shown.push_back(&result);
  }
  std::stable_partition(shown.begin(), shown.end(),
                        [](const PointResult* result) { return !result->is_pareto; });
  std::vector<Metric> axes = sweep.objectives;
  if (axes.size() == 1) axes.push_back({axes[0].name == "area_mm2" ? "seconds" : "area_mm2"});
  std::string markup;
  for (size_t other = 1; other < axes.size() && !shown.empty(); ++other) {
    markup += panel(fmt::format("{}: {} and {}", short_name(workload.scalar), axes[0].name, axes[other].name),
                    std::string("Large dots are on the Pareto front.") +
                        (sweep.constraints.empty() ? "" : " Grey ones break a constraint."),
                    plot(sweep, shown, colouring_of(sweep, results), axes[other], axes[0]), false);
  }
  return markup;
}

std::string table(const Sweep& sweep, const Results& results) {
  Names headings{"workload"};
  headings.insert(headings.end(), sweep.varied_keys.begin(), sweep.varied_keys.end());
  headings.emplace_back("result");
  std::vector<Metric> shown;
  std::copy_if(metrics.begin(), metrics.end(), std::back_inserter(shown),
               [&](const Metric& metric) { return sweep.reports(metric); });
  for (const Metric& metric : shown) headings.emplace_back(metric.name);
  headings.emplace_back("reason");
  std::vector<std::vector<TableCell>> front;
  std::vector<std::vector<TableCell>> others;
  for (const PointResult& result : results) {
    std::vector<TableCell>& row = (result.is_pareto ? front : others)
                                      .emplace_back(std::vector<TableCell>{{result.point.workload->scalar}});
    for (const Yaml* value : result.point.values) {
      row.push_back({value_text(*value), parse_real(value->scalar)});
    }
    row.push_back({result.is_pareto ? "Pareto" : result.outcome.status});
    for (const Metric& metric : shown) {
      row.push_back(result.outcome.status == "ok"
                        ? TableCell{metric_text(metric, result.metric_value(metric)),
                                    std::min(result.metric_value(metric), 1e300)}
                        : TableCell());
    }
    row.push_back({result.outcome.reason});
  }
  front.insert(front.end(), others.begin(), others.end());
  return panel("Points", "Click a heading to sort.", sortable_table(headings, front));
}

}  // namespace

std::string to_html(const Sweep& sweep, const Results& results) {
  std::string markup = warnings_panel(sweep_warnings(sweep, results));
  for (const Yaml& workload : sweep.workloads) markup += plots(sweep, results, workload);
  return html_report(sweep.name, counts_text(results) + ". Energy and area are estimates",
                     markup + table(sweep, results));
}

}  // namespace tilesim
