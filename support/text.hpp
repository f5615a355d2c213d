#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tilesim {

using Names = std::vector<std::string>;

/// Accepts 1472, +1472, 1_472, 1.472e3, 0x5C0 and 0o2700.
std::optional<int64_t> parse_integer(std::string_view text);

/// Accepts only finite numbers, in decimal or in any form that parse_integer() accepts.
std::optional<double> parse_real(std::string_view text);

/// Adds thousands separators: 1472 gives "1,472".
std::string with_separators(int64_t number);

/// Returns the text on one line in double quotes, with backslash escapes for quotes and control characters.
std::string in_quotes(std::string_view text);

/// Escapes control characters and broken UTF-8, so that a name from a file cannot control the terminal.
std::string printable(std::string_view text);

std::string lower_case(std::string_view text);
/// Removes spaces and tabs from both ends.
std::string_view trimmed(std::string_view text);
/// Appends the name unless the list already has it.
void add_once(Names& names, const std::string& name);
std::string joined(const Names& names, std::string_view separator = ", ");

std::string replaced(std::string text, std::string_view part, std::string_view replacement);

std::vector<std::string_view> split(std::string_view text, char separator);

/// Puts two spaces between columns. The first `left_aligned` are flush left, and the rest flush right.
std::string aligned_columns(const std::vector<Names>& rows, size_t left_aligned);

/// Returns the valid name that was probably meant: one that is a few letters away, or contains `name`.
std::optional<std::string> nearest_name(std::string_view name, const Names& valid);

/// Returns "unknown key 'pading'; did you mean 'padding'?", followed by the valid names if they are few.
std::string unknown_name_message(std::string_view kind, std::string_view name, const Names& valid);

}  // namespace tilesim
