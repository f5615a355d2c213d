#include "models/rtl/sources.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "support/error.hpp"
#include "support/files.hpp"

namespace tilesim {
namespace {

struct Embedded {
  std::string_view name;
  std::string_view text;

  bool is_rtl() const { return name.ends_with(".sv"); }
};

constexpr std::array embedded{
#include "sources.inc"
};

}  // namespace

void export_rtl(const std::filesystem::path& folder) {
  make_folder(folder);
  for (const Embedded& file : embedded) {
    if (file.is_rtl()) write_file(folder / file.name, file.text);
  }
}

std::vector<std::filesystem::path> rtl_files_in(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (has_extension(entry.path(), ".sv")) files.push_back(std::filesystem::absolute(entry.path()));
  }
  if (files.empty()) {
    throw InputError({folder.string()}, "not a folder with .sv files; 'tilesim cosim --export' writes one");
  }
  const auto order = [](const std::filesystem::path& file) {
    return std::pair(!file.stem().string().ends_with("_pkg"), file);
  };
  std::sort(files.begin(), files.end(), [&](const auto& a, const auto& b) { return order(a) < order(b); });
  return files;
}

void export_shim(const std::filesystem::path& folder) {
  for (const Embedded& file : embedded) {
    if (!file.is_rtl()) write_file(folder / file.name, file.text);
  }
}

std::string shim_text() {
  std::string text;
  for (const Embedded& file : embedded) text += file.is_rtl() ? "" : file.text;
  return text;
}

}  // namespace tilesim
