#pragma once

#include <set>

#include "support/presets.hpp"

namespace tilesim {

/// Holds the values of a chain of architecture files, each keyed by its dotted path. A later value replaces
/// an earlier one in place.
class Settings {
 public:
  /// Adds the files that the document extends, and then the document's own values.
  void add_file(const Document& document, int depth = 0);
  /// Adds a setting of the form KEY=VALUE.
  void add_flag(const std::string& setting);

  const Yaml* find(const std::string& path) const;
  /// Returns the first value below the path, or null.
  const Yaml* find_under(const std::string& path) const;
  const std::vector<Yaml>& values() const { return values_; }
  const Names& warnings() const { return warnings_; }

 private:
  void add(const Yaml& value, const std::string& key, std::set<std::string>& paths_in_file);
  bool remove(const std::string& path);

  std::vector<Yaml> values_;
  Names warnings_;
};

/// Loads a preset, a YAML file or a SCALE-Sim .cfg file. Only a .cfg file can add warnings.
Document load_architecture_document(const std::string& name_or_path, Names& warnings,
                                    const std::filesystem::path& folder = {}, const Location& asked_at = {});

}  // namespace tilesim
