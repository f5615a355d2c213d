#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>

namespace tilesim {

inline constexpr int64_t most_file_bytes = int64_t{16} << 30;
/// Hand-written files, such as YAML and CSV, have this lower limit.
inline constexpr int64_t most_typed_bytes = 16 << 20;

/// Refuses a file larger than `most_bytes` before reading any of it.
std::string read_file(const std::filesystem::path& path, int64_t most_bytes = most_file_bytes);

/// Refuses a file over 2 GiB, the limit of the model formats, and a Git LFS pointer left by a clone.
std::string read_model_file(const std::filesystem::path& path);

void refuse_lfs_pointer(std::string_view bytes, const std::filesystem::path& path);

/// Drops a UTF-8 byte-order mark, and turns every kind of line end into '\n'. Refuses UTF-16 and UTF-32.
std::string read_text_file(const std::filesystem::path& path, int64_t most_bytes = most_typed_bytes);

/// Works like read_text_file(), but returns UTF-16 and UTF-32 unchanged, as the YAML parser decodes them.
std::string read_yaml_text(const std::filesystem::path& path);

/// Ignores the case of the path. `extension` must be in lower case and include its dot.
bool has_extension(const std::filesystem::path& path, std::string_view extension);

/// Writes a temporary file and renames it on commit(), so that a failed run leaves the old file as it was.
/// The new file keeps the old one's mode, and also its owner where that is allowed. Devices and pipes cannot
/// be replaced, and are written directly.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  void commit();

 private:
  void open_temporary();
  [[noreturn]] void fail() const;

  std::filesystem::path name_;
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  std::FILE* file_ = nullptr;
};

/// Writes the file completely or not at all.
void write_file(const std::filesystem::path& path, std::string_view bytes);

void make_folder(const std::filesystem::path& path);

}  // namespace tilesim
