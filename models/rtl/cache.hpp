#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "support/subprocess.hpp"

namespace tilesim {

/// Manages the user's folder of compiled RTL, which several processes may use at once. If there is no
/// writable folder, the entries last only as long as this object.
class RtlCache {
 public:
  /// Removes the work folders of processes that were killed.
  RtlCache();
  RtlCache(const RtlCache&) = delete;
  RtlCache& operator=(const RtlCache&) = delete;
  ~RtlCache();

  /// Returns this object's private folder for builds.
  const std::filesystem::path& work_folder() const { return work_.value().path(); }

  /// Returns the entry's path, or nothing if the entry is missing or damaged.
  std::optional<std::filesystem::path> find(const std::string& name) const;
  /// Moves a finished file from the work folder into the cache, and returns its new path.
  std::filesystem::path add(const std::string& name, const std::string& finished_file) const;

 private:
  std::filesystem::path folder_;
  int lock_ = -1;  ///< Every process with a work folder in the cache holds this lock in shared mode.
  std::optional<TemporaryFolder> work_;
};

}  // namespace tilesim
