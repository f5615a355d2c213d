#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/error.hpp"
#include "support/text.hpp"

namespace tilesim {

/// A Yaml value knows its key and its line. On bad input, each accessor throws an InputError that names both.
struct Yaml {
  enum class Kind { null, scalar, list, map };

  Kind kind = Kind::null;
  std::string key;  ///< The items of a list carry the list's key.
  Location location;
  std::string scalar;
  std::vector<Yaml> children;

  const std::string& as_text() const;
  /// Returns the scalar in lower case, because tilesim's own keywords may be written in any case.
  std::string word() const { return lower_case(scalar); }
  std::string key_word() const { return lower_case(key); }
  int64_t as_integer(int64_t lowest, int64_t highest) const;
  /// Refuses a number that is not finite.
  double as_real() const;
  /// Accepts finite numbers, `.inf` and `-.inf`.
  double as_bound() const;
  /// Accepts finite numbers, `.inf`, `-.inf` and `.nan`.
  double as_any_number() const;
  bool as_bool() const;
  /// Returns the index of the value in `options`. The value may be written in any case.
  size_t as_choice(const Names& options) const;
  const std::vector<Yaml>& as_list() const;
  /// Returns the items of a list. Any other value counts as a list of one.
  std::vector<Yaml> as_one_or_more() const { return kind == Kind::list ? children : std::vector{*this}; }
  const std::vector<Yaml>& as_map() const;

  /// Looks up one of tilesim's own keys, ignoring case. Returns null if the map lacks the key.
  const Yaml* find(std::string_view name) const;
  const Yaml& at(std::string_view name) const;
  /// Reads a boolean, which may also be written 0 or 1. Returns false if the map lacks the key.
  bool flag(std::string_view name) const;
  void allow_only(const Names& valid_keys) const;

  [[noreturn]] void fail(const std::string& cause) const;
  [[noreturn]] void fail_expecting(std::string_view expected) const;
};

/// Resolves anchors and `<<` merges, and refuses duplicate keys and a second document.
Yaml parse_yaml(const std::string& text, const std::string& file);

/// Returns the value as one line of YAML, from which parse_yaml() gives the same value again.
std::string flow_text(const Yaml& value);

/// Refuses a file whose `version` is newer than this build reads.
void check_file_version(const Yaml& document);

}  // namespace tilesim
