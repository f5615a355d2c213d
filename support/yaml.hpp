#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/error.hpp"
#include "support/text.hpp"

namespace tilesim {

/// A YAML value that knows its key and its line. Each accessor throws an InputError that names both.
struct Yaml {
  enum class Kind { null, scalar, list, map };

  Kind kind = Kind::null;
  std::string key;  ///< The items of a list carry the list's key.
  Location location;
  std::string scalar;
  std::vector<Yaml> children;

  const std::string& as_text() const;
  /// In lower case, for tilesim's own words, which may be written in any.
  std::string word() const { return lower_case(scalar); }
  std::string key_word() const { return lower_case(key); }
  int64_t as_integer(int64_t lowest, int64_t highest) const;
  /// Refuses one that is not finite.
  double as_real() const;
  /// Takes `.inf` and `-.inf` too.
  double as_bound() const;
  /// And `.nan`.
  double as_any_number() const;
  bool as_bool() const;
  /// Which of the words it is, in any case.
  size_t as_choice(const Names& options) const;
  const std::vector<Yaml>& as_list() const;
  /// The items of a list, or else the value itself.
  std::vector<Yaml> as_one_or_more() const { return kind == Kind::list ? children : std::vector{*this}; }
  const std::vector<Yaml>& as_map() const;

  /// For tilesim's own keys, in any case. Null where the map lacks the key.
  const Yaml* find(std::string_view name) const;
  const Yaml& at(std::string_view name) const;
  /// False where the map lacks the key. 0 and 1 will do.
  bool flag(std::string_view name) const;
  void allow_only(const Names& valid_keys) const;

  [[noreturn]] void fail(const std::string& cause) const;
  [[noreturn]] void fail_expecting(std::string_view expected) const;
};

/// Resolves anchors and `<<` merges, and refuses duplicate keys and a second document.
Yaml parse_yaml(const std::string& text, const std::string& file);

/// On one line, such that parse_yaml() gives the value again.
std::string flow_text(const Yaml& value);

/// Refuses a file whose `version` is newer than this build reads.
void check_file_version(const Yaml& document);

}  // namespace tilesim
