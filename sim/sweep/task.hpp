#pragma once

#include <filesystem>
#include <map>

#include "isa/io/format_file.hpp"
#include "sim/run/run.hpp"

namespace tilesim {

/// All that a process on any computer needs to run one point.
struct Task {
  RunOptions run;
  int64_t timeout_seconds = 0;
  std::string formats = defined_formats_yaml();  ///< Those of --define.
  std::map<std::string, std::string>
      files;  ///< The hash of each that it reads, by the name that it reads it under.
};

struct Outcome {
  std::string status = "failed";  ///< Or ok, or does_not_fit.
  std::string reason;
  std::map<std::string, double, std::less<>> metrics;  ///< By the names of the metrics.
  Names warnings;
};

/// On one line.
std::string to_json(const Task& task);
Task parse_task(const std::string& json);

std::string to_json(const Outcome& outcome);
/// None if the text is not one.
std::optional<Outcome> parse_outcome(const std::string& json);

/// In a child process, so that any end of the run is an outcome. With `copies`, the task's files lie there
/// under their hashes.
Outcome run_task(const Task& task, const std::optional<std::filesystem::path>& copies);

}  // namespace tilesim
