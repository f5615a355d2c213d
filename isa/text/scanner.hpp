#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <string_view>

#include "isa/strided.hpp"
#include "support/error.hpp"

namespace tilesim {

// These limits are far above any real program, and low enough that sums of them cannot overflow.
inline constexpr int64_t largest_offset = int64_t{1} << 48;
inline constexpr int64_t largest_count = (int64_t{1} << 31) - 1;
inline constexpr int64_t last_tile = (int64_t{1} << 22) - 1;

/// Reads the parts of one value, or of one line, from left to right.
class Scanner {
 public:
  Scanner(std::string_view text, std::string_view what, const Location& where)
      : rest_(text), what_(what), where_(where) {}

  const Location& where() const { return where_; }

  [[noreturn]] void fail(const std::string& expected) const {
    constexpr size_t longest_shown = 40;
    const std::string found = rest_.empty() ? "the end" : fmt::format("'{}'", rest_.substr(0, longest_shown));
    throw InputError(where_, fmt::format("in {}: expected {}, found {}", what_, expected, found));
  }

  bool accept(char c) {
    const bool found = rest_.starts_with(c);
    if (found) rest_.remove_prefix(1);
    return found;
  }

  void expect(char c) {
    if (!accept(c)) fail(fmt::format("'{}'", c));
  }

  bool is_at_end() const { return rest_.empty(); }

  void expect_end() const {
    if (!is_at_end()) fail("nothing more");
  }

  int64_t integer(int64_t lowest, int64_t highest) {
    int64_t value = 0;
    const auto result = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (result.ec != std::errc() || value < lowest || value > highest) {
      fail(fmt::format("a number from {} to {}", lowest, highest));
    }
    rest_.remove_prefix(result.ptr - rest_.data());
    return value;
  }

  int64_t offset() { return integer(-largest_offset, largest_offset); }

  double real() {
    double value = 0;
    const auto result = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (result.ec != std::errc()) fail("a number");
    rest_.remove_prefix(result.ptr - rest_.data());
    return value;
  }

  /// Returns the text before the delimiter, and consumes the delimiter too.
  std::string_view until(char delimiter) {
    const std::string_view taken = rest_.substr(0, rest_.find(delimiter));
    rest_.remove_prefix(taken.size());
    expect(delimiter);
    return taken;
  }

  Shape list(int64_t lowest, int64_t highest, size_t longest = highest_operand_rank) {
    Shape values;
    expect('[');
    while (!accept(']')) {
      if (!values.empty()) expect(',');
      if (values.size() == longest) fail(fmt::format("at most {} numbers", longest));
      values.push_back(integer(lowest, highest));
    }
    return values;
  }

  /// Returns the text up to the next space or tab, or "" at the end of the line or at a comment.
  std::string_view word() {
    skip_blanks();
    if (rest_.starts_with('#')) rest_ = {};
    const std::string_view taken = rest_.substr(0, rest_.find_first_of(blanks));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string quoted_name() {
    skip_blanks();
    expect('"');
    std::string name;
    while (!accept('"')) {
      const bool escaped = accept('\\');
      if (rest_.empty()) fail("a closing quote");
      name += escaped && accept('x') ? hexadecimal_byte() : take_character();
    }
    return name;
  }

 private:
  static constexpr std::string_view blanks = " \t";

  void skip_blanks() { rest_.remove_prefix(std::min(rest_.find_first_not_of(blanks), rest_.size())); }

  char take_character() {
    const char c = rest_.front();
    rest_.remove_prefix(1);
    return c;
  }

  char hexadecimal_byte() {
    uint8_t code = 0;
    if (rest_.size() < 2 ||
        std::from_chars(rest_.data(), rest_.data() + 2, code, 16).ptr != rest_.data() + 2) {
      fail("two hexadecimal digits");
    }
    rest_.remove_prefix(2);
    return static_cast<char>(code);
  }

  std::string_view rest_;
  std::string_view what_;
  const Location& where_;
};

}  // namespace tilesim
