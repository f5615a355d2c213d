#include "support/text.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <boost/locale/utf.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <numeric>
#include <utility>

namespace tilesim {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Drops a leading plus and underscores between digits, neither of which std::from_chars takes.
std::string plain_digits(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool between_digits =
        i > 0 && i + 1 < text.size() && is_digit(text[i - 1]) && is_digit(text[i + 1]);
    if (text[i] != '_' || !between_digits) plain += text[i];
  }
  return plain;
}

template <class Number>
std::optional<Number> parse_whole(std::string_view text, auto... base) {
  Number number{};
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, number, base...);
  if (result.ec != std::errc() || result.ptr != end) return std::nullopt;
  return number;
}

/// Parses YAML's hexadecimal and octal integers.
std::optional<int64_t> parse_with_radix(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);
  const std::string prefix = lower_case(text.substr(0, 2));
  if ((prefix != "0x" && prefix != "0o") || text.find('-') != std::string_view::npos) return std::nullopt;
  const std::string digits = replaced(std::string(text.substr(2)), "_", "");
  return parse_whole<int64_t>((is_negative ? "-" : "") + digits, prefix == "0x" ? 16 : 8);
}

/// Counts the letters to add, drop or replace to turn `a` into `b`. Swapping two neighbours counts as one.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<size_t> above = row;
  for (size_t i = 0; i < a.size(); ++i) {
    const std::vector<size_t> two_above = std::exchange(above, row);
    row[0] = i + 1;
    for (size_t j = 0; j < b.size(); ++j) {
      row[j + 1] = std::min({above[j] + (a[i] == b[j] ? 0 : 1), row[j] + 1, above[j + 1] + 1});
      if (i > 0 && j > 0 && a[i] == b[j - 1] && a[i - 1] == b[j]) {
        row[j + 1] = std::min(row[j + 1], two_above[j - 1] + 1);
      }
    }
  }
  return row.back();
}

/// Drops the parts that two dotted paths have in common at either end, which must not count as likeness.
void drop_shared_parts(std::string& a, std::string& b) {
  const size_t same_front = std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin();
  const size_t front = std::string_view(a).substr(0, same_front).rfind('.') + 1;
  a.erase(0, front);
  b.erase(0, front);
  const size_t same_back = std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend()).first - a.rbegin();
  const size_t back = a.size() - std::min(a.find('.', a.size() - same_back), a.size());
  a.resize(a.size() - back);
  b.resize(b.size() - back);
}

/// Returns a sort key that is smaller for more similar names, or nothing if the names are not alike.
std::optional<std::pair<bool, size_t>> unlikeness(std::string typed, std::string valid) {
  constexpr size_t shortest_telling_part = 4;
  drop_shared_parts(typed, valid);
  const size_t distance = edit_distance(typed, valid);
  const bool is_slip = 3 * distance <= std::max(typed.size(), valid.size());
  const bool is_part = typed.size() >= shortest_telling_part && valid.find(typed) != std::string::npos;
  return is_slip || is_part ? std::optional(std::pair(!is_slip, distance)) : std::nullopt;
}

}  // namespace

std::optional<double> parse_real(std::string_view text) {
  if (const auto whole = parse_with_radix(text)) return static_cast<double>(*whole);
  const auto number = parse_whole<double>(plain_digits(text));
  return number && std::isfinite(*number) ? number : std::nullopt;
}

std::optional<int64_t> parse_integer(std::string_view text) {
  if (const auto number = parse_with_radix(text)) return number;
  if (const auto number = parse_whole<int64_t>(plain_digits(text))) return number;
  const auto real = parse_real(text);
  if (!real || *real != std::floor(*real) || std::abs(*real) >= 0x1p53) return std::nullopt;
  return static_cast<int64_t>(*real);
}

std::string with_separators(int64_t number) {
  std::string digits = std::to_string(number);
  const size_t first = number < 0 ? 1 : 0;
  for (size_t end = digits.size(); end > first + 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

std::string printable(std::string_view text) {
  namespace utf = boost::locale::utf;
  std::string shown;
  for (const auto* begin = text.begin(); begin != text.end();) {
    const auto* end = begin;
    const utf::code_point code = utf::utf_traits<char>::decode(end, text.end());
    if (utf::is_valid_codepoint(code) && code >= 0x20 && (code < 0x7f || code >= 0xa0)) {
      shown.append(std::exchange(begin, end), end);
    } else {
      shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(*begin++));
    }
  }
  return shown;
}

std::string in_quotes(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '"' || c == '\\') escaped += '\\';
    escaped += c;
  }
  return fmt::format("\"{}\"", printable(escaped));
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::transform(lower.begin(), lower.end(), lower.begin(), [](unsigned char c) { return std::tolower(c); });
  return lower;
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

void add_once(Names& names, const std::string& name) {
  if (std::find(names.begin(), names.end(), name) == names.end()) names.push_back(name);
}

std::string joined(const Names& names, std::string_view separator) {
  return fmt::format("{}", fmt::join(names, separator));
}

std::string replaced(std::string text, std::string_view part, std::string_view replacement) {
  boost::algorithm::replace_all(text, part, replacement);
  return text;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::string aligned_columns(const std::vector<Names>& rows, size_t left_aligned) {
  std::vector<size_t> widths;
  for (const Names& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  std::string text;
  for (const Names& row : rows) {
    std::string line;
    for (size_t column = 0; column < row.size(); ++column) {
      line += column < left_aligned ? fmt::format("{:<{}}  ", row[column], widths[column])
                                    : fmt::format("{:>{}}  ", row[column], widths[column]);
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::optional<std::string> nearest_name(std::string_view name, const Names& valid) {
  std::optional<std::string> nearest;
  std::pair<bool, size_t> least;
  for (const std::string& candidate : valid) {
    const auto measure = unlikeness(lower_case(name), lower_case(candidate));
    if (measure && (!nearest || *measure < least)) std::tie(nearest, least) = std::pair(candidate, *measure);
  }
  return nearest;
}

std::string unknown_name_message(std::string_view kind, std::string_view name, const Names& valid) {
  constexpr size_t longest_list = 20;
  constexpr size_t longest_name = 200;
  name = name.substr(0, longest_name);
  const std::optional<std::string> nearest = nearest_name(name, valid);
  std::string message = fmt::format("unknown {} '{}'", kind, name);
  if (nearest) message += fmt::format("; did you mean '{}'?", *nearest);
  if (valid.size() > (nearest ? 1 : 0) && valid.size() <= longest_list) {
    message += fmt::format("{} Valid: {}", nearest ? "" : ".", joined(valid));
  }
  return message;
}

}  // namespace tilesim
