#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "support/text.hpp"

namespace tilesim {

struct CosimOptions {
  std::vector<std::filesystem::path> sources;  ///< These files, if any, are a modified copy of tilesim's RTL.
  std::filesystem::path failure_folder = "cosim-failure";
  double cycle_tolerance_percent = 2;
  bool keeps_going = false;  ///< If true, the check of a unit counts wrong results, and does not stop at one.
};

/// Holds the cycles of the same work in the model and on timed RTL.
struct TimedCycles {
  int64_t model = 0;
  int64_t rtl = 0;

  void operator+=(const TimedCycles& other) {
    model += other.model;
    rtl += other.rtl;
  }
  /// Returns how far the RTL's cycles are from the model's, in either direction.
  double percent_apart() const;
};

/// The first three counts are of results, and one case of a unit counts once. Waived ones are no mismatches.
struct CosimCounts {
  int64_t compared = 0;
  int64_t mismatches = 0;
  int64_t waived = 0;
  TimedCycles cycles;
  Names warnings;
};

/// Holds the cycles of each piece of work to the tolerance on its own, so that none can hide in a total.
class CycleWatch {
 public:
  explicit CycleWatch(const CosimOptions& options) : tolerance_percent_(options.cycle_tolerance_percent) {}

  void add(const std::string& work, const TimedCycles& cycles);
  /// Describes the piece that is furthest beyond the tolerance, if there is one.
  std::optional<std::string> warning() const;

 private:
  double tolerance_percent_;
  int64_t beyond_ = 0;
  std::string worst_work_;
  TimedCycles worst_;
};

/// Writes the replay file, and calls `trace` to write the waveform. Returns the last lines of a mismatch's
/// message, which name both files or say why they could not be written.
std::string save_failure(const std::filesystem::path& folder, const std::string& case_text,
                         const std::function<void(const std::filesystem::path& waveform)>& trace);

}  // namespace tilesim
