#pragma once

#include "sim/sweep/points.hpp"
#include "sim/sweep/task.hpp"

namespace tilesim {

struct KeyedTask {
  /// It changes with all that the outcome depends on: the resolved architecture, the workload's files, the
  /// options, and this program.
  std::string key;
  Task task;
};

/// One for each point. Refuses a workload that does not exist, and architectures of which none is valid. This
/// process must have one thread.
std::vector<KeyedTask> prepare_tasks(const Sweep& sweep, const std::vector<Point>& points);

}  // namespace tilesim
