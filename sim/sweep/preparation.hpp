#pragma once

#include <span>

#include "sim/sweep/points.hpp"
#include "sim/sweep/task.hpp"

namespace tilesim {

struct KeyedTask {
  /// It changes with all that the outcome depends on: the resolved architecture, the workload's files, the
  /// options, and this program.
  std::string key;
  Task task;
};

/// Resolving an architecture takes milliseconds and a sweep may have 100,000, so tasks are made a batch at a
/// time.
class TaskMaker {
 public:
  /// Makes the first batch. Refuses a workload that does not exist, a value that no point could have, and
  /// architectures of which none is valid.
  TaskMaker(const Sweep& sweep, std::span<const Point> points);

  /// Returns the tasks of the first points.
  const std::vector<KeyedTask>& tasks() const { return tasks_; }
  /// Doubles their number, or returns false if all points have one. This process must have one thread.
  bool extend();

 private:
  void add_architectures(std::vector<KeyedTask>& tasks);
  void add_workloads(std::vector<KeyedTask>& tasks);

  const Sweep& sweep_;
  std::span<const Point> points_;
  std::vector<KeyedTask> tasks_;
  std::string program_hash_;
  bool has_valid_architecture_ = false;
  std::string first_failure_;
  /// A workload that could be read is not read again. This has the hashes of its files, as JSON.
  std::map<std::string, std::string> workload_files_;
};

}  // namespace tilesim
