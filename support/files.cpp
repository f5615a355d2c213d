#include "support/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <memory>
#include <system_error>
#include <tuple>
#include <utility>

#include "support/error.hpp"
#include "support/input_files.hpp"
#include "support/text.hpp"

namespace tilesim {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_with_errno(const fs::path& path, std::string_view action) {
  const std::string cause = std::generic_category().message(errno);
  throw InputError({path.string()}, fmt::format("cannot {}: {}", action, cause));
}

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

bool has_wide_characters(const std::string& bytes) { return bytes.find('\0') != std::string::npos; }

std::string plain_text(const std::string& bytes) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  std::string text;
  for (size_t i = bytes.starts_with(byte_order_mark) ? byte_order_mark.size() : 0; i < bytes.size(); ++i) {
    if (bytes[i] != '\r') {
      text += bytes[i];
    } else if (bytes[i + 1] != '\n') {
      text += '\n';
    }
  }
  return text;
}

}  // namespace

std::string read_file(const fs::path& path, int64_t most_bytes) {
  const fs::path place = locate_input(path);
  const std::unique_ptr<std::FILE, FileCloser> file(std::fopen(place.c_str(), "rb"));
  if (!file) fail_with_errno(path, "read");
  std::error_code error;
  // A device may supply bytes without end.
  if (fs::is_character_file(place, error)) most_bytes = std::min(most_bytes, most_typed_bytes);
  const auto check_size = [&](uint64_t size) {
    if (std::cmp_greater(size, most_bytes)) {
      throw InputError({path.string()}, fmt::format("it is larger than {} MiB, the limit for its kind",
                                                    with_separators(most_bytes >> 20)));
    }
    return size;
  };
  std::string bytes;
  if (const auto size = fs::file_size(place, error); !error) bytes.reserve(check_size(size));
  std::array<char, 1 << 16> block{};
  while (const size_t count = std::fread(block.data(), 1, block.size(), file.get())) {
    check_size(bytes.append(block.data(), count).size());
  }
  if (std::ferror(file.get()) != 0) fail_with_errno(path, "read");
  return bytes;
}

std::string read_model_file(const fs::path& path) {
  std::string bytes = read_file(path, int64_t{2} << 30);
  refuse_lfs_pointer(bytes, path);
  return bytes;
}

void refuse_lfs_pointer(std::string_view bytes, const std::filesystem::path& path) {
  if (!bytes.starts_with("version https://git-lfs")) return;
  throw InputError({path.string()}, "this is a Git LFS pointer; fetch the model with 'git lfs pull'");
}

bool has_extension(const std::filesystem::path& path, std::string_view extension) {
  return lower_case(path.extension().string()) == extension;
}

std::string read_text_file(const fs::path& path, int64_t most_bytes) {
  const std::string bytes = read_file(path, most_bytes);
  if (has_wide_characters(bytes)) {
    throw InputError({path.string()},
                     "the file is not UTF-8 text: it has zero bytes, as UTF-16 does. Save it as UTF-8");
  }
  return plain_text(bytes);
}

std::string read_yaml_text(const fs::path& path) {
  const std::string bytes = read_file(path, most_typed_bytes);
  return has_wide_characters(bytes) ? bytes : plain_text(bytes);
}

OutputFile::OutputFile(const fs::path& path) : name_(path), target_(path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (path == "/dev/stdout" || path == "/dev/stderr") {
    // If a redirected stream were opened by name, it would get a file position of its own.
    file_ = fdopen(dup(path == "/dev/stdout" ? STDOUT_FILENO : STDERR_FILENO), "wb");
  } else if (fs::exists(status) && !fs::is_regular_file(status)) {
    file_ = std::fopen(path.c_str(), "wb");
  } else {
    // Replace what a link points to, not the link.
    if (const fs::path resolved = fs::canonical(path, error); !error) target_ = resolved;
    open_temporary();
  }
  if (file_ == nullptr) fail();
}

void OutputFile::open_temporary() {
  temporary_ = fmt::format("{}.{}.part", target_.string(), getpid());
  struct stat old {};
  const bool replaces = stat(target_.c_str(), &old) == 0;
  const int descriptor =
      open(temporary_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, replaces ? 0600 : 0666);
  if (descriptor < 0) return;
  if (replaces) {
    // Only root may give a file away, but a member of its group may keep the group.
    std::ignore = fchown(descriptor, old.st_uid, old.st_gid) == 0 || fchown(descriptor, -1, old.st_gid) == 0;
    fchmod(descriptor, old.st_mode & 0777);
  }
  file_ = fdopen(descriptor, "wb");
}

OutputFile::~OutputFile() {
  if (file_ != nullptr) std::fclose(file_);
  if (!temporary_.empty()) std::remove(temporary_.c_str());
}

void OutputFile::write(std::string_view bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) fail();
}

void OutputFile::commit() {
  if (std::fclose(std::exchange(file_, nullptr)) != 0) fail();
  if (!temporary_.empty() && std::rename(temporary_.c_str(), target_.c_str()) != 0) fail();
  temporary_.clear();
}

void OutputFile::fail() const { fail_with_errno(name_, "write"); }

void write_file(const fs::path& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

void make_folder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) throw InputError({path.string()}, "cannot make the folder: " + error.message());
}

}  // namespace tilesim
