#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <random>
#include <string>

#include "isa/text/text.hpp"

namespace tilesim::test {

/// Seeded, and the same with every standard library.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  uint64_t bits() { return engine_(); }
  int64_t between(int64_t lowest, int64_t highest) {
    return lowest + static_cast<int64_t>(bits() % (highest - lowest + 1));
  }

 private:
  std::mt19937_64 engine_;
};

/// The message of the Failure that `action` throws.
template <class Failure, class Action>
std::string message_of(const Action& action) {
  try {
    action();
  } catch (const Failure& failure) {
    return failure.what();
  }
  return "nothing was thrown";
}

/// The section of an operator 'y' in a file p.txt, whose first instruction is on line 3.
inline Section section_of(const std::string& instructions) {
  return parse_program("tilesim-program 1\nsection op \"y\"\n" + instructions, "p.txt").sections.front();
}

/// Empty if the outside data is not there.
inline std::filesystem::path reference_folder() {
  const char* folder = std::getenv("TILESIM_REFERENCE_DIR");  // NOLINT(concurrency-mt-unsafe)
  return folder == nullptr ? "" : folder;
}

}  // namespace tilesim::test
