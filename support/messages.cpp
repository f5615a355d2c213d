#include "support/messages.hpp"

#include <fmt/format.h>
#include <cstdio>
#include "support/text.hpp"

namespace tilesim {

void print_message(std::string_view kind, std::string_view message) {
  std::fputs(fmt::format("tilesim: {}: {}\n", kind, printable(message)).c_str(), stderr);
}

}  // namespace tilesim
