#pragma once

#include <stdexcept>
#include <string>

namespace tilesim {

enum class ExitStatus {
  done = 0,
  comparison_failed = 1,
  bad_input = 2,
  device_fault = 3,
  does_not_fit = 4,
  internal_error = 70,
};

/// A location is a place in the user's input. Line 0 stands for the whole file, or for a command-line flag.
struct Location {
  std::string file;
  int line = 0;
};

std::string to_string(const Location& location);

/// An Error is a failure that the user can act on. Any other exception is a bug in tilesim.
class Error : public std::runtime_error {
 public:
  Error(ExitStatus status, const std::string& message);
  ExitStatus status() const { return status_; }

 private:
  ExitStatus status_;
};

class InputError : public Error {
 public:
  explicit InputError(const std::string& message) : Error(ExitStatus::bad_input, message) {}
  InputError(const Location& where, const std::string& message);
};

class DeviceFault : public Error {
 public:
  explicit DeviceFault(const std::string& message) : Error(ExitStatus::device_fault, message) {}
};

class DoesNotFit : public Error {
 public:
  explicit DoesNotFit(const std::string& message) : Error(ExitStatus::does_not_fit, message) {}
};

/// Returns the exception being handled as an Error with the right exit status. Call it in a catch block.
Error current_error();

/// Marks a case that the caller has ruled out, and throws if it is reached.
[[noreturn]] inline void unreachable(const char* invariant) {
  throw std::logic_error(std::string("broken invariant: ") + invariant);
}

/// Checks an invariant, in release builds too.
inline void ensure(bool holds, const char* invariant) {
  if (!holds) unreachable(invariant);
}

}  // namespace tilesim
