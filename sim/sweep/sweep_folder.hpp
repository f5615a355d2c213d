#pragma once

#include <functional>

#include "sim/sweep/preparation.hpp"

namespace tilesim {

/// Stores each outcome as points/KEY.json, which is either complete or absent. A sweep can therefore be
/// stopped in any way, and later resumed.
class SweepFolder {
 public:
  explicit SweepFolder(std::filesystem::path path);

  std::filesystem::path file(std::string_view name) const { return path_ / name; }
  std::filesystem::path file_of(const KeyedTask& task) const {
    return path_ / "points" / (task.key + ".json");
  }
  std::optional<Outcome> outcome_of(const KeyedTask& task) const;

  /// Returns the tasks that have no outcome or that failed, one for each key. Failed tasks run again because
  /// the fault may have been this computer's.
  std::vector<const KeyedTask*> pending(std::span<const KeyedTask> tasks) const;

  /// Runs each task as a `tilesim point` process in the working folder, `jobs` at a time.
  void run(const std::vector<const KeyedTask*>& tasks, const std::filesystem::path& working_folder,
           int64_t jobs, const std::function<void(int64_t done)>& on_progress) const;

 private:
  std::filesystem::path path_;
};

}  // namespace tilesim
