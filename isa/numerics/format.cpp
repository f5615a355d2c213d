#include "isa/numerics/format.hpp"

#include <array>

#include "isa/numerics/rounding.hpp"

namespace tilesim {

std::span<const Format* const> all_formats() {
  using namespace formats;
  static constexpr std::array table{
      &float64,       &float32,     &float16,     &bfloat16,  &float8_143, &float8_152, &float8_e4m3b11fnuz,
      &float8_e4m3fn, &float8_e5m2, &float8_e3m4, &binary8p3, &binary8p4,  &int8,       &int16,
      &int32,         &int64};
  return table;
}

Names names_of(std::span<const Format* const> formats) {
  Names names;
  for (const Format* format : formats) names.emplace_back(format->name);
  return names;
}

const Format& format_named(std::string_view name, const Location& where) {
  for (const Format* format : all_formats()) {
    if (name == format->name || (!name.empty() && name == format->alias)) return *format;
  }
  throw InputError(where, unknown_name_message("format", name, names_of(all_formats())));
}

double largest_value(const Format& format) { return decode(format, format.largest_code()); }

double smallest_positive_value(const Format& format) { return decode(format, 1); }

bool holds_exactly(const Format& wide, const Format& narrow) {
  return wide.is_float() && narrow.is_float() && wide.fraction_bits >= narrow.fraction_bits &&
         largest_value(wide) >= largest_value(narrow) &&
         smallest_positive_value(wide) <= smallest_positive_value(narrow);
}

}  // namespace tilesim
