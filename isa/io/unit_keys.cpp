#include "isa/io/unit_keys.hpp"

#include <fmt/format.h>

#include <map>

namespace tilesim {

const Format& port_format(const std::string& name, const Location& where) {
  // These are in no registry, because nothing but the scalar definitions takes them.
  static const std::map<std::string, Format> integers = [] {
    std::map<std::string, Format> all;
    for (int bits = 2; bits <= 32; ++bits) {
      for (const bool is_unsigned : {false, true}) {
        auto& [key, format] = *all.try_emplace(fmt::format("{}int{}", is_unsigned ? "u" : "", bits)).first;
        format = {.name = key, .bits = bits, .specials = Specials::integer, .is_unsigned = is_unsigned};
      }
    }
    return all;
  }();
  const auto integer = integers.find(lower_case(name));
  return find_format(name) == nullptr && integer != integers.end() ? integer->second
                                                                   : format_named(name, where);
}

Tininess read_tininess(const Yaml& map) {
  const Yaml* value = map.find("tininess");
  const bool is_before = value != nullptr && value->as_choice({"after_rounding", "before_rounding"}) == 1;
  return is_before ? Tininess::before_rounding : Tininess::after_rounding;
}

}  // namespace tilesim
