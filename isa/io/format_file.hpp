// Formats that the user defines.
#pragma once

#include <array>
#include <string_view>

#include "isa/numerics/format.hpp"
#include "support/yaml.hpp"

namespace tilesim {

/// The values of a format's `nonfinite` key, in the order of Specials, from `ieee` on.
inline constexpr std::array<std::string_view, 5> specials_names{"ieee", "nan_at_top", "nan_at_sign",
                                                                "infinity_at_top", "none"};

inline std::string_view name_of(Specials specials) {
  return specials_names.at(static_cast<size_t>(specials) - 1);
}

/// Adds those under the document's `formats` key, if it has one. One that exists may be repeated, but not
/// changed.
void define_formats(const Yaml& document);

/// The `formats` key of a file that defines all that were defined so far. Empty if there are none.
std::string defined_formats_yaml();

}  // namespace tilesim
