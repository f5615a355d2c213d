#pragma once

#include <optional>

#include "support/yaml.hpp"

namespace tilesim {

/// Reads a map of a Hugging Face config, and remembers which keys were asked for. A key that is null or
/// absent has its default, as it has in the transformers library.
class ConfigKeys {
 public:
  explicit ConfigKeys(const Yaml& map) : map_(map) { map.as_map(); }

  const Yaml& map() const { return map_; }
  /// Returns null for a key that is null or absent.
  const Yaml* find(std::string_view key);
  bool is_null(std::string_view key) { return find(key) == nullptr && map_.find(key) != nullptr; }

  int64_t count(std::string_view key, int64_t usual, int64_t most = 1 << 24);
  /// Without a default, the key is required.
  double positive(std::string_view key, std::optional<double> usual = std::nullopt);
  bool flag(std::string_view key, bool usual);

  /// Refuses a key that would change the arithmetic in a way that is not implemented. A key is harmless if it
  /// is null, false, or has the `neutral` value.
  void refuse(std::string_view key, std::optional<double> neutral = std::nullopt);
  /// Returns the entries that nothing has asked for. Refuses one that looks like a misspelling of a key that
  /// was asked for in vain.
  std::vector<const Yaml*> others() const;

 private:
  const Yaml& map_;
  Names asked_;
};

}  // namespace tilesim
