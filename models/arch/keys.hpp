#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "models/arch/architecture.hpp"

namespace tilesim {

/// The value of a Choice key is exactly one of the words in `options`.
struct Choice {
  size_t* index;
  Names options;
};

/// The value of a Choices key is a list of any number of the words in `options`.
struct Choices {
  Names* chosen;
  Names options;
};

/// A Key binds one key of an architecture file to the field that stores its value.
struct Key {
  using Field = std::variant<int64_t*, double*, bool*, const Format**, std::vector<const Format*>*, MacUnit*,
                             Choice, Choices, std::vector<int64_t>*, std::vector<Router>*>;

  std::string path;
  Field field;
  std::string_view unit;
  double lowest;
  double highest;
  std::string_view meaning;
  bool is_optional = false;  ///< If no file gives the key, the field keeps its initial value.
};

inline constexpr std::string_view modes_prefix = "tiles.modes.";
inline constexpr std::string_view rates_prefix = "vanilla.rates.";
/// Keys with this prefix set the fields of the MAC unit's records.
inline constexpr std::array<std::string_view, 2> mac_prefixes{"tiles.mac.", "vanilla.mac."};

/// Returns every key except the name and the description, in the manual's order. `arch` must already say
/// which accelerators it has, and its modes and rates must have their names.
std::vector<Key> keys_of(Architecture& arch);

}  // namespace tilesim
