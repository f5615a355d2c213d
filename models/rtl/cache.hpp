#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "support/subprocess.hpp"

namespace tilesim {

/// The user's folder of compiled RTL, which processes may use side by side. Where there is none to write to,
/// its entries last as long as this object.
class RtlCache {
 public:
  /// Removes the work folders of processes that were killed.
  RtlCache();
  RtlCache(const RtlCache&) = delete;
  RtlCache& operator=(const RtlCache&) = delete;
  ~RtlCache();

  /// This object's own, to build in.
  const std::filesystem::path& work_folder() const { return work_.value().path(); }

  /// None if the entry is missing or damaged.
  std::optional<std::filesystem::path> find(const std::string& name) const;
  /// Moves a finished file from the work folder into the cache, and returns its place there.
  std::filesystem::path add(const std::string& name, const std::string& finished_file) const;

 private:
  std::filesystem::path folder_;
  int lock_ = -1;  ///< Shared by all that have a work folder there.
  std::optional<TemporaryFolder> work_;
};

}  // namespace tilesim
