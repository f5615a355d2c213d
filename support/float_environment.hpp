#pragma once

#include <cfenv>

namespace tilesim {

/// Gives this thread IEEE 754's default arithmetic for a while. A program that embeds tilesim may have chosen
/// another rounding mode, or flush subnormals because some part of it was linked with -ffast-math.
class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment() {
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;
  ~DefaultFloatEnvironment() { std::fesetenv(&callers_); }

 private:
  std::fenv_t callers_{};
};

}  // namespace tilesim
