#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "models/arch/architecture.hpp"

namespace tilesim {

/// One of a few words.
struct Choice {
  size_t* index;
  Names options;
};

/// Any number of them.
struct Choices {
  Names* chosen;
  Names options;
};

/// One key of an architecture file, bound to its field.
struct Key {
  using Field = std::variant<int64_t*, double*, bool*, const Format**, std::vector<const Format*>*, MacUnit*,
                             Choice, Choices>;

  std::string path;
  Field field;
  std::string_view unit;
  double lowest;
  double highest;
  std::string_view meaning;
};

inline constexpr std::string_view modes_prefix = "tiles.modes.";
/// The keys of a MAC record, below the key of the unit.
inline constexpr std::string_view mac_prefix = "tiles.mac.";

/// Every key but the name and the description, in the order of the manual. `arch` must say which units it
/// has, and have its modes named.
std::vector<Key> keys_of(Architecture& arch);

}  // namespace tilesim
