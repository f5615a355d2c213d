// This file reads and writes the number formats that the user defines.
#pragma once

#include <array>
#include <string_view>

#include "isa/numerics/format.hpp"
#include "support/yaml.hpp"

namespace tilesim {

/// A format's `nonfinite` key takes these values. They follow the order of Specials, from `ieee` on.
inline constexpr std::array<std::string_view, 5> specials_names{"ieee", "nan_at_top", "nan_at_sign",
                                                                "infinity_at_top", "none"};

inline std::string_view name_of(Specials specials) {
  return specials_names.at(static_cast<size_t>(specials) - 1);
}

inline std::string_view scale_name(const Scaling& scaling) {
  return scaling.scale == &formats::e8m0 ? "e8m0" : scaling.scale->name;
}

/// Adds the formats under the document's `formats` key, if any. A known one may be repeated, but not changed.
void define_formats(const Yaml& document);

/// Returns YAML with a `formats` key that lists every format defined so far, or "" if there are none.
std::string defined_formats_yaml();

}  // namespace tilesim
