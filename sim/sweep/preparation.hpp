#pragma once

#include <span>

#include "sim/sweep/points.hpp"
#include "sim/sweep/task.hpp"

namespace tilesim {

struct KeyedTask {
  /// The key changes with everything that the outcome depends on: the resolved architecture, the workload's
  /// files, the options, and tilesim's executable.
  std::string key;
  Task task;
};

/// Makes tasks a batch at a time, as an architecture takes milliseconds to resolve and there may be 100,000.
class TaskMaker {
 public:
  /// Makes the first batch. Throws if a workload does not exist, if a value is invalid for every point, or if
  /// no point has a valid architecture.
  TaskMaker(const Sweep& sweep, std::span<const Point> points);

  /// Returns the tasks made so far, which are those of the first points.
  const std::vector<KeyedTask>& tasks() const { return tasks_; }
  /// Doubles the number of tasks, or returns false if every point has one. The process must have one thread.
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
  /// Maps each workload that was read to the hashes of its files, as JSON, so that it is not read again.
  std::map<std::string, std::string> workload_files_;
};

}  // namespace tilesim
