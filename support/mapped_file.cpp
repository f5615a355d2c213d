#include "support/mapped_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "support/error.hpp"
#include "support/input_files.hpp"

namespace tilesim {

MappedFile::MappedFile(const std::filesystem::path& path) {
  const std::filesystem::path place = locate_input(path);
  std::error_code error;
  const size_t size = std::filesystem::file_size(place, error);
  if (!error && size > 0) {
    const int descriptor = open(place.c_str(), O_RDONLY | O_CLOEXEC);
    const void* pages =
        descriptor >= 0 ? mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0) : MAP_FAILED;
    if (pages == MAP_FAILED) error.assign(errno, std::generic_category());
    if (descriptor >= 0) close(descriptor);
    bytes_ = {static_cast<const char*>(pages), size};
  }
  if (error) throw InputError({path.string()}, "cannot read: " + error.message());
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

}  // namespace tilesim
