#include "models/rtl/cache.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdlib>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/input_files.hpp"

namespace tilesim {
namespace {

namespace fs = std::filesystem;

std::string variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing here sets one.
  return value != nullptr ? value : "";
}

/// Returns an empty path if there is no writable cache folder.
fs::path cache_folder() {
  const std::string home = variable("HOME");
  fs::path folder = variable("XDG_CACHE_HOME");
  if (folder.empty() && !home.empty()) folder = fs::path(home) / ".cache";
  if (folder.empty()) return {};
  folder = fs::absolute(folder / "tilesim" / "rtl");
  std::error_code error;
  fs::create_directories(folder, error);
  return access(folder.c_str(), W_OK) == 0 ? folder : fs::path();
}

void remove_work_folders(const fs::path& cache) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(cache, ignored)) {
    if (entry.path().filename().string().starts_with(TemporaryFolder::prefix)) {
      fs::remove_all(entry.path(), ignored);
    }
  }
}

/// Returns the checksum that is appended to an entry, where the loader and the linker ignore it. It guards
/// against loading a truncated library, which would end the process.
std::string seal_of(const std::string& name, std::string_view content) {
  return content_hash(name) + content_hash(content);
}

}  // namespace

RtlCache::RtlCache() : folder_(cache_folder()) {
  if (folder_.empty()) {
    folder_ = work_.emplace(fs::temp_directory_path()).path();
    return;
  }
  lock_ = open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  const bool is_alone = flock(lock_, LOCK_EX | LOCK_NB) == 0;
  if (is_alone) remove_work_folders(folder_);
  flock(lock_, LOCK_SH);
  work_.emplace(folder_);
}

RtlCache::~RtlCache() {
  work_.reset();
  if (lock_ >= 0) close(lock_);
}

std::optional<fs::path> RtlCache::find(const std::string& name) const try {
  const fs::path entry = folder_ / name;
  if (std::error_code error; !fs::is_regular_file(entry, error)) return std::nullopt;
  const std::string bytes = read_file(entry);
  const size_t content_bytes = bytes.size() - std::min(seal_of(name, "").size(), bytes.size());
  const bool is_whole = bytes.ends_with(seal_of(name, std::string_view(bytes).substr(0, content_bytes)));
  return is_whole ? std::optional(entry) : std::nullopt;
} catch (const InputError&) {
  return std::nullopt;
}

fs::path RtlCache::add(const std::string& name, const std::string& finished_file) const {
  fs::path finished = work_folder() / finished_file;
  const std::string content = read_file(finished);
  write_file(finished, content + seal_of(name, content));
  fs::path entry = folder_ / name;
  std::error_code error;
  if (fs::is_directory(fs::symlink_status(entry, error))) fs::remove_all(entry, error);
  fs::rename(finished, entry, error);
  return error ? finished : entry;
}

}  // namespace tilesim
