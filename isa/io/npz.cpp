#include "isa/io/npz.hpp"

#include <fmt/format.h>
#include <zip.h>

#include <algorithm>
#include <array>
#include <memory>

#include "isa/io/npy.hpp"
#include "support/files.hpp"

namespace tilesim {
namespace {

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

/// The bytes must outlive the archive.
Archive open_archive(std::string_view bytes, const Location& where) {
  if (!bytes.starts_with("PK")) throw InputError(where, "not a .npz file; numpy.savez writes one");
  zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
  Archive archive(zip_open_from_source(source, ZIP_RDONLY, nullptr), zip_discard);
  if (archive) return archive;
  zip_source_free(source);
  throw InputError(where, "the .npz file is damaged, or cut short");
}

/// Allocates only for the bytes that are really extracted, whatever size the archive's directory claims.
std::string member_contents(zip_t* archive, size_t index, const std::string& name, const Location& where) {
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> member(zip_fopen_index(archive, index, 0),
                                                                  zip_fclose);
  if (!member) throw InputError(where, fmt::format("'{}' cannot be read: {}", name, zip_strerror(archive)));
  std::string text;
  std::array<char, 1 << 16> block{};
  while (const int64_t count = zip_fread(member.get(), block.data(), block.size())) {
    if (count < 0) {
      throw InputError(where, fmt::format("'{}' is damaged: {}", name, zip_file_strerror(member.get())));
    }
    if (text.append(block.data(), count).size() > most_file_bytes) {
      throw InputError(where, fmt::format("'{}' is larger than {} GiB", name, most_file_bytes >> 30));
    }
  }
  return text;
}

}  // namespace

std::map<std::string, Tensor> parse_npz(std::string_view bytes, const Names& wanted,
                                        const std::string& file) {
  const Archive archive = open_archive(bytes, {file});
  Names names;
  while (std::ssize(names) < zip_get_num_entries(archive.get(), 0)) {
    const std::string_view name = zip_get_name(archive.get(), names.size(), ZIP_FL_ENC_RAW);
    names.emplace_back(name.substr(0, name.size() - (name.ends_with(".npy") ? 4 : 0)));
  }
  std::map<std::string, Tensor> arrays;
  for (const std::string& name : wanted) {
    if (const auto count = std::count(names.begin(), names.end(), name); count != 1) {
      throw InputError({file}, fmt::format("{} array is named '{}'; the file has [{}]",
                                           count == 0 ? "no" : "more than one", name, joined(names)));
    }
    const size_t index = std::find(names.begin(), names.end(), name) - names.begin();
    arrays[name] = parse_npy(member_contents(archive.get(), index, name, {file}),
                             fmt::format("{}, array '{}'", file, name));
  }
  return arrays;
}

std::map<std::string, Tensor> read_npz(const std::filesystem::path& path, const Names& wanted) {
  return parse_npz(read_file(path), wanted, path.string());
}

}  // namespace tilesim
