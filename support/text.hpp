#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tilesim {

using Names = std::vector<std::string>;

/// Takes 1472, +1472, 1_472, 1.472e3, 0x5C0 and 0o2700.
std::optional<int64_t> parse_integer(std::string_view text);

/// Takes finite numbers only: in decimal, or as parse_integer() does.
std::optional<double> parse_real(std::string_view text);

/// 1472 gives "1,472".
std::string with_separators(int64_t number);

/// In double quotes, with backslash escapes for quotes and control characters, so that it stays on one line.
std::string in_quotes(std::string_view text);

/// With control characters and broken UTF-8 escaped, so that a name from a file cannot steer the terminal.
std::string printable(std::string_view text);

std::string lower_case(std::string_view text);
/// Without the blanks and tabs at its ends.
std::string_view trimmed(std::string_view text);
/// Unless it is among them already.
void add_once(Names& names, const std::string& name);
std::string joined(const Names& names, std::string_view separator = ", ");

std::string replaced(std::string text, std::string_view part, std::string_view replacement);

std::vector<std::string_view> split(std::string_view text, char separator);

/// Lines of cells two blanks apart. The first `left_aligned` columns are flush left, and the rest flush
/// right.
std::string aligned_columns(const std::vector<Names>& rows, size_t left_aligned);

/// The name that this one is likely a slip for: a few letters away, or one that it is a part of.
std::optional<std::string> nearest_name(std::string_view name, const Names& valid);

/// "unknown key 'pading'; did you mean 'padding'?", followed by the valid names when they are few.
std::string unknown_name_message(std::string_view kind, std::string_view name, const Names& valid);

}  // namespace tilesim
