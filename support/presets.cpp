#include "support/presets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "support/files.hpp"
#include "support/input_files.hpp"

namespace tilesim {
namespace {

struct Preset {
  std::string_view folder;
  std::string_view name;
  std::string_view text;
};

constexpr std::array presets{
#include "presets.inc"
};

std::string_view folder_of(PresetKind kind) {
  constexpr std::array folders{"arch", "workloads", "macs", "sweeps", "defaults"};
  return folders.at(static_cast<size_t>(kind));
}

}  // namespace

Names preset_names(PresetKind kind) {
  Names names;
  for (const Preset& preset : presets) {
    if (preset.folder == folder_of(kind)) names.emplace_back(preset.name);
  }
  return names;
}

Document load_document(PresetKind kind, const std::string& name_or_path, const std::filesystem::path& folder,
                       const Location& asked_at) {
  const std::filesystem::path path = folder / name_or_path;
  const Names names = preset_names(kind);
  std::error_code error;
  if (std::count(names.begin(), names.end(), name_or_path) == 0 &&
      std::filesystem::exists(locate_input(path), error)) {
    // Paths in a piped document are relative to the working directory.
    const bool is_piped = path == "/dev/stdin" || path.parent_path() == "/dev/fd";
    return {parse_yaml(read_yaml_text(path), path.string()), is_piped ? "unnamed" : path.stem().string(),
            is_piped ? "" : path.parent_path()};
  }
  for (const Preset& preset : presets) {
    if (preset.folder != folder_of(kind) || preset.name != lower_case(name_or_path)) continue;
    const std::string file = fmt::format("configs/{}/{}.yaml", preset.folder, preset.name);
    return {parse_yaml(std::string(preset.text), file), std::string(preset.name), {}};
  }
  constexpr std::array nouns{"an architecture", "a workload", "a MAC", "a sweep", "a"};
  throw InputError(asked_at, fmt::format("'{}' is neither a file nor {} preset ({})", path.string(),
                                         nouns.at(static_cast<size_t>(kind)), joined(names)));
}

}  // namespace tilesim
