#include "isa/numerics/format.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <deque>
#include <limits>
#include <string>
#include <vector>

#include "isa/numerics/rounding.hpp"

namespace tilesim {
namespace {

using namespace formats;

constexpr Scaling mx(const Format& element, Rounding rounding = Rounding::down, int64_t length = 32) {
  return {&element, {1, length}, &e8m0, rounding};
}

constexpr std::array scaled_presets{
    scaled_format("mxfp8_e4m3", mx(float8_e4m3fn)),
    scaled_format("mxfp8_e5m2", mx(float8_e5m2)),
    scaled_format("mxfp6_e2m3", mx(float6_e2m3fn)),
    scaled_format("mxfp6_e3m2", mx(float6_e3m2fn)),
    scaled_format("mxfp4_e2m1", mx(float4_e2m1fn)),
    scaled_format("mxint8", mx(int8)),
    scaled_format("mxfp8_e4m3_up", mx(float8_e4m3fn, Rounding::up)),
    scaled_format("mxfp4_e2m1_up", mx(float4_e2m1fn, Rounding::up)),
    scaled_format("bfp8", mx(int8, Rounding::down, 16)),
    scaled_format("bfp4", mx(int4, Rounding::down, 16)),
    scaled_format("nvfp4", {&float4_e2m1fn, {1, 16}, &float8_e4m3fn, Rounding::nearest_even, true}),
    scaled_format("fp8_tensor", {&float8_e4m3fn, {0, 0}, &float32}),
    scaled_format("fp8_row", {&float8_e4m3fn, {1, 0}, &float32}),
    scaled_format("fp8_1x128", {&float8_e4m3fn, {1, 128}, &float32}),
    scaled_format("fp8_128x128", {&float8_e4m3fn, {128, 128}, &float32}),
    scaled_format("int8_row", {&int8, {1, 0}, &float32}),
    scaled_format("int4_1x128", {&int4, {1, 128}, &float32}),
};

/// The array's registers name a format by its place in this list, so new formats go last.
std::vector<const Format*> built_in_formats() {
  constexpr size_t first_mx_formats = 5;
  std::vector<const Format*> all{&float64,
                                 &float32,
                                 &float16,
                                 &bfloat16,
                                 &float8_143,
                                 &float8_152,
                                 &float8_e4m3b11fnuz,
                                 &float8_e4m3fn,
                                 &float8_e5m2,
                                 &float8_e3m4,
                                 &binary8p3,
                                 &binary8p4,
                                 &float6_e2m3fn,
                                 &float6_e3m2fn,
                                 &float4_e2m1fn};
  for (const Format& format : scaled_presets) all.push_back(&format);
  all.insert(all.end() - (scaled_presets.size() - first_mx_formats),
             {&int8, &int16, &int32, &int64, &int4, &tf32});
  return all;
}

constexpr std::array<std::pair<const Format*, std::string_view>, 4> shorthands{
    {{&float64, "fp64"}, {&float32, "fp32"}, {&float16, "fp16"}, {&bfloat16, "bf16"}}};

struct Registry {
  std::vector<const Format*> all = built_in_formats();
  std::deque<Format> defined;
  std::deque<std::string> names;
};

Registry& registry() {
  static Registry instance;
  return instance;
}

/// Returns the exponent of the last place of the format's smallest values.
int lowest_quantum_exponent(const Format& format) {
  return format.lowest_normal_exponent() - format.fraction_bits;
}

/// Returns the formats whose name or alias contains the word. Several contain "fp8" or "e4m3".
Names formats_containing(const std::string& word) {
  constexpr size_t shortest_word = 3;
  const auto spelled_out = [](std::string_view text) { return replaced(lower_case(text), "fp", "float"); };
  Names names;
  for (const Format* format : all_formats()) {
    const std::string spellings = spelled_out(fmt::format("{} {}", format->name, format->alias));
    if (word.size() >= shortest_word && spellings.find(spelled_out(word)) != std::string::npos) {
      names.emplace_back(format->name);
    }
  }
  return names;
}

/// Returns the formats with the word's digits. Other digits mean another format, not a typo: int6 isn't int8.
Names formats_with_digits_of(const std::string& word) {
  const auto digits_of = [](std::string text) {
    std::erase_if(text, [](char c) { return c < '0' || c > '9'; });
    std::sort(text.begin(), text.end());
    return text;
  };
  Names names = names_of(all_formats());
  std::erase_if(names, [&](const std::string& name) { return digits_of(name) != digits_of(word); });
  return names;
}

}  // namespace

std::span<const Format* const> all_formats() { return registry().all; }

std::span<const Format* const> defined_formats() { return all_formats().last(registry().defined.size()); }

bool is_free_name(std::string_view name) {
  const std::span built_in = all_formats().first(all_formats().size() - defined_formats().size());
  const Format* holder = find_registered_format(name);
  return holder == nullptr ||
         std::count(std::find(built_in.begin(), built_in.end(), &int4), built_in.end(), holder) > 0;
}

const Format& add_format(Format format) {
  ensure(is_free_name(format.name), "each format exists once");
  format.name = registry().names.emplace_back(format.name);
  return *registry().all.emplace_back(&registry().defined.emplace_back(format));
}

const Format* find_registered_format(std::string_view name) {
  const std::span<const Format* const> all = all_formats();
  const auto found = std::find_if(all.rbegin(), all.rend(), [&](const Format* format) {
    return name == format->name || (!name.empty() && name == format->alias);
  });
  if (found != all.rend()) return *found;
  return lower_case(name) != name ? find_registered_format(lower_case(name)) : nullptr;
}

const Format* find_format(std::string_view name) {
  if (const Format* format = find_registered_format(name)) return format;
  for (const auto& [format, shorthand] : shorthands) {
    if (lower_case(name) == shorthand) return format;
  }
  return nullptr;
}

std::string_view shorthand_of(const Format& format) {
  for (const auto& [owner, shorthand] : shorthands) {
    if (owner == &format) return shorthand;
  }
  return {};
}

Names names_of(std::span<const Format* const> formats) {
  Names names;
  for (const Format* format : formats) names.emplace_back(format->name);
  return names;
}

const Format& format_named(std::string_view name, const Location& where) {
  if (const Format* format = find_format(name)) return *format;
  const std::string word(name.substr(0, 200));
  Names candidates = formats_containing(word);
  if (const auto nearest = nearest_name(word, formats_with_digits_of(word)); nearest && candidates.empty()) {
    candidates = {*nearest};
  }
  std::string advice = "'tilesim list' names the formats";
  if (candidates.size() == 1) advice = fmt::format("did you mean '{}'?", candidates.front());
  if (candidates.size() > 1) advice = "it could be any of " + joined(candidates);
  throw InputError(where, fmt::format("unknown format '{}'; {}", word, advice));
}

double largest_value(const Format& format) {
  // The scales reach further, but arithmetic on them is in float32.
  if (format.is_scaled()) return std::numeric_limits<float>::max();
  return decode(format, format.largest_code());
}

double smallest_positive_value(const Format& format) {
  if (format.is_scaled()) return std::numeric_limits<float>::denorm_min();
  return decode(format, format.has_subnormals ? 1 : format.lowest_normal_code());
}

bool holds_exactly(const Format& wide, const Format& narrow) {
  if (wide.is_scaled()) return &wide == &narrow;
  if (narrow.is_scaled()) return holds_exactly(wide, float32);
  return wide.is_float() && narrow.is_float() && wide.fraction_bits >= narrow.fraction_bits &&
         largest_value(wide) >= largest_value(narrow) &&
         smallest_positive_value(wide) <= smallest_positive_value(narrow) &&
         lowest_quantum_exponent(wide) <= lowest_quantum_exponent(narrow);
}

bool can_stand_for(const Format& wide, const Format& narrow) {
  return holds_exactly(wide, narrow) && (wide.has_nan() || !narrow.has_nan()) &&
         (wide.has_infinity() || !narrow.has_infinity());
}

bool can_be_multiplied(const Format& format) {
  return format.is_float() ? holds_exactly(float32, format) : format.bits <= 8;
}

const Format& default_partials(const Format& operands) {
  if (!operands.is_float()) return int32;
  return operands.is_narrow() && holds_exactly(float16, operands) ? float16 : float32;
}

}  // namespace tilesim
