#pragma once

#include <filesystem>
#include <string_view>

namespace tilesim {

/// Shows a file's bytes without reading them, so that only the parts that are used take time and memory.
class MappedFile {
 public:
  explicit MappedFile(const std::filesystem::path& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return bytes_; }

 private:
  std::string_view bytes_;
};

}  // namespace tilesim
