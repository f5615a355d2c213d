#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <vector>

namespace tilesim {

/// Stands for bytes of a file that are read when they are needed. It keeps no descriptor open, because a
/// model may have a file for each of thousands of tensors.
class FileRange {
 public:
  /// The range covers the whole file, as it is now.
  explicit FileRange(const std::filesystem::path& path);

  int64_t size_bytes() const { return size_bytes_; }
  /// The part must lie within this range.
  FileRange part(int64_t offset_bytes, int64_t size_bytes) const;

  /// Refuses a file that has changed, since a run would otherwise mix the weights of two models.
  std::vector<std::byte> read() const;

 private:
  std::filesystem::path name_;  ///< Messages spell the path as the user did.
  std::filesystem::path place_;
  std::filesystem::file_time_type written_;
  int64_t offset_bytes_ = 0;
  int64_t size_bytes_ = 0;
};

}  // namespace tilesim
