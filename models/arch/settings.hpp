#pragma once

#include <set>

#include "support/presets.hpp"

namespace tilesim {

/// The values of a chain of architecture files, each keyed by its dotted path. Later ones replace earlier
/// ones in place.
class Settings {
 public:
  /// With all that it extends.
  void add_file(const Document& document, int depth = 0);
  /// KEY=VALUE
  void add_flag(const std::string& setting);

  const Yaml* find(const std::string& path) const;
  /// The first value below the path, or null.
  const Yaml* find_under(const std::string& path) const;
  const std::vector<Yaml>& values() const { return values_; }
  const Names& warnings() const { return warnings_; }

 private:
  void add(const Yaml& value, const std::string& key, std::set<std::string>& paths_in_file);
  bool remove(const std::string& path);

  std::vector<Yaml> values_;
  Names warnings_;
};

/// A preset, a YAML file, or one of SCALE-Sim's .cfg files, about which there may be warnings.
Document load_architecture_document(const std::string& name_or_path, Names& warnings,
                                    const std::filesystem::path& folder = {}, const Location& asked_at = {});

}  // namespace tilesim
