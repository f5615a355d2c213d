#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "support/yaml.hpp"

namespace tilesim {

enum class PresetKind { architecture, workload, mac, sweep, defaults };

Names preset_names(PresetKind kind);

struct Document {
  Yaml root;
  std::string name;              ///< The preset's name, or the file's without its ending.
  std::filesystem::path folder;  ///< What the paths inside it are relative to.
};

/// A preset's bare name wins over a file of that name, which `./name` reaches. Errors point at `asked_at`.
Document load_document(PresetKind kind, const std::string& name_or_path,
                       const std::filesystem::path& folder = {}, const Location& asked_at = {});

}  // namespace tilesim
