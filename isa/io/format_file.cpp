#include "isa/io/format_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "isa/numerics/rounding.hpp"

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

const Format& read_element(const Yaml& name) {
  const Format& format = format_named(name.as_text(), name.location);
  if (format.is_scaled() || format.bits > 8) {
    name.fail_expecting("a format of at most 8 bits, without scales");
  }
  if (largest_value(format) > 0x1p64 || smallest_positive_value(format) < 0x1p-64) {
    name.fail_expecting("a format whose values lie between 2^-64 and 2^64");
  }
  return format;
}

const Format& read_scale_format(const Yaml& name) {
  const Names exponents{"e8m0", "float8_e8m0", "float8_e8m0fnu"};
  if (std::count(exponents.begin(), exponents.end(), name.word()) > 0) return formats::e8m0;
  const Format& format = format_named(name.as_text(), name.location);
  if (format.is_scaled() || !holds_exactly(formats::float32, format) || !format.has_nan()) {
    name.fail_expecting("e8m0, or a float format of at most 32 bits that has a NaN");
  }
  return format;
}

BlockShape read_block(const Yaml& block) {
  constexpr int64_t longest_side = 1 << 20;
  if (block.as_list().size() != 2) block.fail_expecting("[rows, length along the summed axis]");
  const auto side = [](const Yaml& count) {
    return count.word() == "all" ? 0 : count.as_integer(0, longest_side);
  };
  return {side(block.children[0]), side(block.children[1])};
}

/// A scale for the tensor brings the blocks' scales into a short range, and their product must be a float32.
bool read_tensor_scale(const Yaml& flag, const Format& scale) {
  if (flag.word() != formats::float32.name && !flag.as_bool()) return false;
  if (!holds_exactly(formats::float16, scale) || scale.bytes() > 2) {
    flag.fail("a scale for the tensor needs scales for the blocks in a float format that float16 holds");
  }
  return true;
}

Format read_scaled_format(const Yaml& entry) {
  entry.allow_only({"element", "block", "scale", "scale_rounding", "tensor_scale"});
  Scaling scaling{&read_element(entry.at("element")), read_block(entry.at("block")),
                  &read_scale_format(entry.at("scale"))};
  if (scaling.scale == &formats::e8m0) scaling.scale_rounding = Rounding::down;
  if (const Yaml* rounding = entry.find("scale_rounding")) {
    constexpr std::array modes{Rounding::nearest_even, Rounding::nearest_even, Rounding::up, Rounding::down};
    scaling.scale_rounding = modes.at(rounding->as_choice({"nearest_even", "nearest", "up", "down"}));
  }
  if (const Yaml* flag = entry.find("tensor_scale")) {
    scaling.has_tensor_scale = read_tensor_scale(*flag, *scaling.scale);
  }
  return scaled_format(entry.key, scaling);
}

Format read_float_format(const Yaml& entry) {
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
                  format.scaling);
}

std::string record_text(const Format& format) {
  if (!format.is_scaled()) {
    return fmt::format("{{exponent_bits: {}, fraction_bits: {}, bias: {}, nonfinite: {}, subnormals: {}}}",
                       format.exponent_bits(), format.fraction_bits, format.bias, name_of(format.specials),
                       format.has_subnormals);
  }
  const Scaling& scaling = format.scaling;
  return fmt::format("{{element: {}, block: [{}, {}], scale: {}, scale_rounding: {}, tensor_scale: {}}}",
                     scaling.element->name, scaling.block.rows, scaling.block.length, scale_name(scaling),
                     name_of(scaling.scale_rounding), scaling.has_tensor_scale);
}

bool is_scaled_record(const Yaml& entry) {
  return entry.find("element") != nullptr || entry.find("block") != nullptr || entry.find("scale") != nullptr;
}

}  // namespace

void define_formats(const Yaml& document) {
  const Yaml* entries = document.find("formats");
  if (entries == nullptr) return;
  for (const Yaml& entry : entries->as_map()) {
    check_name(entry);
    const Format format = is_scaled_record(entry) ? read_scaled_format(entry) : read_float_format(entry);
    const Format* known = find_registered_format(format.name);
    if (known != nullptr && definition_of(*known) == definition_of(format)) continue;
    if (!is_free_name(format.name)) {
      entry.fail(fmt::format("another format is named '{}' already", format.name));
    }
    add_format(format);
  }
}

std::string defined_formats_yaml() {
  std::string text = defined_formats().empty() ? "" : "formats:\n";
  for (const Format* format : defined_formats()) {
    text += fmt::format("  {}: {}\n", format->name, record_text(*format));
  }
  return text;
}

}  // namespace tilesim
