#pragma once

#include "sim/sweep/sweep_file.hpp"

namespace tilesim {

/// A point holds pointers into its sweep, which must outlive it.
struct Point {
  const Yaml* workload = nullptr;
  std::vector<const Yaml*> values;  ///< The values are in the order of the varied keys.
};

/// Returns the points workload by workload, with the last key changing fastest. A random sample is the same
/// for each workload, and a larger sample contains every smaller one.
std::vector<Point> points_of(const Sweep& sweep);

/// Returns the value as a table cell shows it.
std::string value_text(const Yaml& value);

}  // namespace tilesim
