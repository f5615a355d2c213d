#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tilesim {

using Names = std::vector<std::string>;

/// Takes 1472, +1472, 1_472 and 1.472e3.
std::optional<int64_t> parse_integer(std::string_view text);

/// Takes finite decimal numbers only.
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
std::string joined(const Names& names, std::string_view separator = ", ");

std::vector<std::string_view> split(std::string_view text, char separator);

/// Lines of cells two blanks apart. The first `left_aligned` columns are flush left, and the rest flush
/// right.
std::string aligned_columns(const std::vector<Names>& rows, size_t left_aligned);

/// "unknown key 'pading'; did you mean 'padding'?", followed by the valid names when they are few.
std::string unknown_name_message(std::string_view kind, std::string_view name, const Names& valid);

}  // namespace tilesim
