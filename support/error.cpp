#include "support/error.hpp"

namespace tilesim {

std::string to_string(const Location& location) {
  return location.line > 0 ? location.file + ":" + std::to_string(location.line) : location.file;
}

InputError::InputError(const Location& where, const std::string& message)
    : InputError(where.file.empty() ? message : to_string(where) + ": " + message) {}

}  // namespace tilesim
