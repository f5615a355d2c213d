#include "models/rtl/units/unit_words.hpp"

#include <fmt/format.h>

#include <map>
#include <optional>

#include "isa/io/unit_keys.hpp"

namespace tilesim {
namespace {

std::optional<std::vector<bool>> bits_in_radix(std::string_view digits, char radix) {
  std::vector<bool> bits;
  if (radix == 'd') {
    const int64_t number = parse_integer(digits).value_or(-1);
    for (int64_t rest = number; rest > 0; rest /= 2) bits.push_back(rest % 2 == 1);
    return number >= 0 ? std::optional(bits) : std::nullopt;
  }
  const std::map<char, int> digit_bits{{'b', 1}, {'o', 3}, {'h', 4}, {'x', 4}};
  if (!digit_bits.contains(radix) || digits.empty()) return std::nullopt;
  for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit) {
    const size_t number = std::string_view("0123456789abcdef").find(*digit);
    if (number >> digit_bits.at(radix) != 0) return std::nullopt;
    for (int bit = 0; bit < digit_bits.at(radix); ++bit) bits.push_back((number >> bit & 1) == 1);
  }
  while (!bits.empty() && !bits.back()) bits.pop_back();
  return bits;
}

}  // namespace

const Format* unit_format(const std::string& name, const Location& where) {
  const Format* format = &port_format(name, where);
  if (format->bits > 32) {
    throw InputError(where,
                     fmt::format("a unit is checked on formats of at most 32 bits, and not on {}", name));
  }
  return format;
}

std::vector<bool> read_bits(const Yaml& value) {
  const std::string text = replaced(lower_case(value.as_text()), "_", "");
  const size_t tick = text.find('\'');
  const bool is_verilog = tick != std::string::npos && tick + 1 < text.size();
  const size_t radix = is_verilog ? tick + 1 : 1;
  const bool has_radix = is_verilog || text.starts_with("0x") || text.starts_with("0b");
  const auto bits = has_radix ? bits_in_radix(text.substr(radix + 1), text[radix]) : bits_in_radix(text, 'd');
  if (!bits) value.fail_expecting("a number such as 12, 0xC, 0b1100 or 4'hC");
  if (is_verilog && tick > 0 && parse_integer(text.substr(0, tick)).value_or(-1) < std::ssize(*bits)) {
    value.fail(fmt::format("{} has more bits than its size says", value.scalar));
  }
  return *bits;
}

}  // namespace tilesim
