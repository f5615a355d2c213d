#pragma once

#include <string_view>

namespace tilesim {

/// To stderr, as "tilesim: KIND: MESSAGE".
void print_message(std::string_view kind, std::string_view message);

/// The same for a message of several lines, of which all but the first are indented.
void print_lines(std::string_view kind, std::string_view message);

}  // namespace tilesim
