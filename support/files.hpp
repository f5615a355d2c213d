#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>

namespace tilesim {

inline constexpr int64_t most_file_bytes = int64_t{16} << 30;
/// For what people type: YAML, CSV and the like.
inline constexpr int64_t most_typed_bytes = 16 << 20;

/// Refuses a larger file before it reads any of it.
std::string read_file(const std::filesystem::path& path, int64_t most_bytes = most_file_bytes);

/// Of a model. Its formats cannot be larger than 2 GiB, and a clone may have left a pointer in its place.
std::string read_model_file(const std::filesystem::path& path);

/// Without a UTF-8 byte-order mark, and with every kind of line end as '\n'. Refuses UTF-16 and UTF-32.
std::string read_text_file(const std::filesystem::path& path, int64_t most_bytes = most_typed_bytes);

/// Likewise, but it passes those two on as they are, because the YAML parser decodes them.
std::string read_yaml_text(const std::filesystem::path& path);

/// In either case. The extension is given in lower case, with its dot.
bool has_extension(const std::filesystem::path& path, std::string_view extension);

/// Writes beside the target and renames on commit(), so that a failed run leaves the old file as it was.
/// The new file has the old one's mode, and its owner where that is allowed.
/// Devices and pipes cannot be replaced, and are written directly.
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

/// Whole or not at all.
void write_file(const std::filesystem::path& path, std::string_view bytes);

void make_folder(const std::filesystem::path& path);

}  // namespace tilesim
