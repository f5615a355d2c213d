#include "support/error.hpp"

#include "support/text.hpp"

namespace tilesim {

// A message may quote a file, and what() would end at the first zero byte.
Error::Error(ExitStatus status, const std::string& message)
    : std::runtime_error(replaced(message, std::string_view("\0", 1), "\\x00")), status_(status) {}

std::string to_string(const Location& location) {
  return location.line > 0 ? location.file + ":" + std::to_string(location.line) : location.file;
}

InputError::InputError(const Location& where, const std::string& message)
    : InputError(where.file.empty() ? message : to_string(where) + ": " + message) {}

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ExitStatus::bad_input,
            "this computer's memory is too small for the run; --no-reference and --timing-only need less"};
  } catch (const std::exception& error) {
    return {ExitStatus::internal_error, error.what()};
  }
}

}  // namespace tilesim
