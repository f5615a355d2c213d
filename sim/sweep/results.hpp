#pragma once

#include "sim/sweep/points.hpp"
#include "sim/sweep/task.hpp"

namespace tilesim {

struct PointResult {
  Point point;
  Outcome outcome;
  bool is_feasible = false;  ///< It ran, and meets the constraints.
  bool is_pareto =
      false;  ///< No other such point of its workload is as good in every objective and better in one.

  double metric_value(const Metric& metric) const;
};

/// A point that breaks a constraint gets that as its reason.
void judge(const Sweep& sweep, std::vector<PointResult>& results);

/// The first row has the columns' names.
std::vector<Names> result_rows(const Sweep& sweep, const std::vector<PointResult>& results);
/// Those rows as `points`, with numbers as numbers.
std::string to_json(const Sweep& sweep, const std::vector<PointResult>& results);
/// For a person: the counts, and the Pareto points.
std::string to_table(const Sweep& sweep, const std::vector<PointResult>& results);
/// The points' own, each once, and the reasons of those that failed.
Names sweep_warnings(const Sweep& sweep, const std::vector<PointResult>& results);

std::string counts_text(const std::vector<PointResult>& results);
std::string metric_text(const Metric& metric, double value);

}  // namespace tilesim
