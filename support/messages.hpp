#pragma once

#include <string_view>

namespace tilesim {

/// Prints "tilesim: KIND: MESSAGE" to stderr.
void print_message(std::string_view kind, std::string_view message);

/// Works like print_message() for a message of several lines, and indents all but the first.
void print_lines(std::string_view kind, std::string_view message);

}  // namespace tilesim
