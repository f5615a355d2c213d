#include "support/messages.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <span>

#include "support/text.hpp"

namespace tilesim {

void print_message(std::string_view kind, std::string_view message) {
  std::fputs(fmt::format("tilesim: {}: {}\n", kind, printable(message)).c_str(), stderr);
}

void print_lines(std::string_view kind, std::string_view message) {
  const std::vector<std::string_view> lines = split(message, '\n');
  print_message(kind, lines.front());
  for (const std::string_view line : std::span(lines).subspan(1)) {
    std::fputs(fmt::format("{}{}\n", line.starts_with("  ") ? "" : "  ", printable(line)).c_str(), stderr);
  }
}

}  // namespace tilesim
