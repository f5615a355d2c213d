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

/// Where something was written. Line 0 stands for the whole file, or for a command-line flag.
struct Location {
  std::string file;
  int line = 0;
};

std::string to_string(const Location& location);

/// A failure that the user can act on. Any other exception is a bug in tilesim.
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

/// Within a handler: whatever was caught, with the exit status that it deserves.
Error current_error();

/// For a case that the caller has ruled out.
[[noreturn]] inline void unreachable(const char* invariant) {
  throw std::logic_error(std::string("broken invariant: ") + invariant);
}

/// Checks an invariant, in release builds too.
inline void ensure(bool holds, const char* invariant) {
  if (!holds) unreachable(invariant);
}

}  // namespace tilesim
