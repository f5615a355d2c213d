#pragma once

#include <cstdint>
#include <string_view>
#include <thread>

namespace tilesim {

/// Records the progress, which is shown only while a ProgressBar exists. `stage` must be a string literal.
void report_progress(std::string_view stage, int64_t done, int64_t total);

/// Draws the progress on stderr, if that is a terminal, after the first second. Clears the line at the end.
class ProgressBar {
 public:
  ProgressBar();

 private:
  std::jthread painter_;
};

}  // namespace tilesim
