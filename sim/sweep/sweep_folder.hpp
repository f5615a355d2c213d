#pragma once

#include <functional>

#include "sim/sweep/preparation.hpp"

namespace tilesim {

/// Keeps each outcome as points/KEY.json, which is whole or absent. So a sweep can be stopped in any way, and
/// goes on from there.
class SweepFolder {
 public:
  explicit SweepFolder(std::filesystem::path path);

  std::filesystem::path file(std::string_view name) const { return path_ / name; }
  std::filesystem::path file_of(const KeyedTask& task) const {
    return path_ / "points" / (task.key + ".json");
  }
  std::optional<Outcome> outcome_of(const KeyedTask& task) const;

  /// Those without an outcome, or that failed, which may have been this computer's fault. Each key comes
  /// once.
  std::vector<const KeyedTask*> pending(std::span<const KeyedTask> tasks) const;

  /// Each as `tilesim point` in the working folder, so many at a time.
  void run(const std::vector<const KeyedTask*>& tasks, const std::filesystem::path& working_folder,
           int64_t jobs, const std::function<void(int64_t done)>& on_progress) const;

 private:
  std::filesystem::path path_;
};

}  // namespace tilesim
