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
  std::string name;              ///< A preset has its own name, and a file its name without the extension.
  std::filesystem::path folder;  ///< Paths inside the document are relative to this folder.
};

/// A preset wins over a file of the same name; `./name` selects the file. Errors point at `asked_at`.
Document load_document(PresetKind kind, const std::string& name_or_path,
                       const std::filesystem::path& folder = {}, const Location& asked_at = {});

}  // namespace tilesim
