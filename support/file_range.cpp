#include "support/file_range.hpp"

#include <cerrno>
#include <fstream>
#include <system_error>

#include "support/error.hpp"
#include "support/input_files.hpp"

namespace tilesim {

namespace fs = std::filesystem;

FileRange::FileRange(const fs::path& path) try
    : name_(path),
      place_(fs::absolute(locate_input(path))),
      written_(fs::last_write_time(place_)),
      size_bytes_(static_cast<int64_t>(fs::file_size(place_))) {
  if (!std::ifstream(place_)) throw std::system_error(errno, std::generic_category());
} catch (const std::system_error& error) {
  throw InputError({path.string()}, "cannot read: " + error.code().message());
}

FileRange FileRange::part(int64_t offset_bytes, int64_t size_bytes) const {
  FileRange range = *this;
  range.offset_bytes_ += offset_bytes;
  range.size_bytes_ = size_bytes;
  return range;
}

std::vector<std::byte> FileRange::read() const {
  std::vector<std::byte> bytes(size_bytes_);
  std::ifstream file(place_, std::ios::binary);
  file.seekg(offset_bytes_).read(reinterpret_cast<char*>(bytes.data()), size_bytes_);
  if (std::error_code error; !file || fs::last_write_time(place_, error) != written_) {
    throw InputError({name_.string()}, "it was changed or removed while the run was using it");
  }
  return bytes;
}

}  // namespace tilesim
