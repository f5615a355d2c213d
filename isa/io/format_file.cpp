#include "isa/io/format_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

namespace tilesim {
namespace {

constexpr int most_bits = 24;

void check_name(const Yaml& entry) {
  const std::string& name = entry.key;
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  const auto is_plain = [&](char c) { return is_letter(c) || (c >= '0' && c <= '9') || c == '_'; };
  if (name.empty() || !is_letter(name.front()) || !std::all_of(name.begin(), name.end(), is_plain)) {
    entry.fail(fmt::format("the format's name '{}' must be a letter, and then letters, digits or '_'", name));
  }
}

void check_codes(const Yaml& entry, const Format& format) {
  if (format.bits > most_bits) {
    entry.fail(
        fmt::format("'{}' has {} bits with its sign; the limit is {}", format.name, format.bits, most_bits));
  }
  if (format.specials == Specials::ieee && format.fraction_bits == 0) {
    entry.fail("'nonfinite: ieee' needs a fraction bit, to tell NaN from infinity");
  }
  if (format.largest_code() < format.lowest_normal_code()) {
    entry.fail(fmt::format("the codes that are not finite leave '{}' no normal value", format.name));
  }
  if (format.highest_exponent() > formats::float32.highest_exponent()) {
    entry.fail(fmt::format("'{}' reaches 2^{}, which is beyond float32; raise its bias", format.name,
                           format.highest_exponent()));
  }
}

Format read_format(const Yaml& entry) {
  check_name(entry);
  entry.allow_only({"exponent_bits", "fraction_bits", "bias", "nonfinite", "subnormals"});
  const auto exponent_bits = static_cast<int>(entry.at("exponent_bits").as_integer(1, 8));
  const auto fraction_bits = static_cast<int>(entry.at("fraction_bits").as_integer(0, most_bits - 2));
  Format format{entry.key, 1 + exponent_bits + fraction_bits, fraction_bits, (1 << (exponent_bits - 1)) - 1,
                static_cast<Specials>(
                    1 + entry.at("nonfinite").as_choice({specials_names.begin(), specials_names.end()}))};
  if (const Yaml* bias = entry.find("bias")) format.bias = static_cast<int>(bias->as_integer(-126, 127));
  if (const Yaml* subnormals = entry.find("subnormals")) format.has_subnormals = subnormals->as_bool();
  check_codes(entry, format);
  return format;
}

auto definition_of(const Format& format) {
  return std::tie(format.bits, format.fraction_bits, format.bias, format.specials, format.has_subnormals,
                  format.element);
}

}  // namespace

void define_formats(const Yaml& document) {
  const Yaml* entries = document.find("formats");
  if (entries == nullptr) return;
  for (const Yaml& entry : entries->as_map()) {
    const Format format = read_format(entry);
    const Format* known = find_registered_format(format.name);
    if (known == nullptr) {
      add_format(format);
    } else if (definition_of(*known) != definition_of(format)) {
      entry.fail(fmt::format("another format is named '{}' already", format.name));
    }
  }
}

std::string defined_formats_yaml() {
  std::string text = defined_formats().empty() ? "" : "formats:\n";
  for (const Format* format : defined_formats()) {
    text += fmt::format(
        "  {}: {{exponent_bits: {}, fraction_bits: {}, bias: {}, nonfinite: {}, subnormals: {}}}\n",
        format->name, format->exponent_bits(), format->fraction_bits, format->bias, name_of(format->specials),
        format->has_subnormals);
  }
  return text;
}

}  // namespace tilesim
