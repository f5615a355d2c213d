#pragma once

#include <filesystem>
#include <map>

#include "isa/io/format_file.hpp"
#include "sim/run/run.hpp"

namespace tilesim {

/// A task holds everything that a process on any computer needs to run one point.
struct Task {
  RunOptions run;
  int64_t timeout_seconds = 0;
  std::string formats = defined_formats_yaml();  ///< These formats come from --define.
  /// Maps each file that the run reads, by the name that it is read under, to the hash of its content.
  std::map<std::string, std::string> files;
  std::optional<std::string> data;  ///< If this is set, the model is also evaluated on this file's tokens.
};

struct Outcome {
  std::string status = "failed";  ///< The status is "ok", "does_not_fit" or "failed".
  std::string reason;
  std::map<std::string, double, std::less<>> metrics;  ///< The keys are the metrics' names.
  Names warnings;
};

/// Returns what a task's `files` hold for this file.
std::string hash_of_file(const std::string& name);

/// The JSON is on one line.
std::string to_json(const Task& task);
Task parse_task(const std::string& json);

std::string to_json(const Outcome& outcome);
/// Returns none if the text is not a valid outcome.
std::optional<Outcome> parse_outcome(const std::string& json);

/// Runs the task in a child process, so that even a crash or a timeout gives an outcome. With `copies`, the
/// task's files are read from that folder, where each is named by its hash.
Outcome run_task(const Task& task, const std::optional<std::filesystem::path>& copies);

}  // namespace tilesim
