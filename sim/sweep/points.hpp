#pragma once

#include "sim/sweep/sweep_file.hpp"

namespace tilesim {

/// It refers into its sweep.
struct Point {
  const Yaml* workload = nullptr;
  std::vector<const Yaml*> values;  ///< In the order of the varied keys.
};

/// Workload by workload, with the last key changing fastest. A sample is the same for each workload, and a
/// larger one has the smaller in it.
std::vector<Point> points_of(const Sweep& sweep);

/// As a cell has it.
std::string value_text(const Yaml& value);

}  // namespace tilesim
