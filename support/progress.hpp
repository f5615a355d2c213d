#pragma once

#include <cstdint>
#include <string_view>
#include <thread>

namespace tilesim {

/// Says how far the work has come. It shows only while there is a ProgressBar. The stage must be a literal.
void report_progress(std::string_view stage, int64_t done, int64_t total);

/// Draws that on stderr from one second on, if stderr is a terminal, and clears the line at the end.
class ProgressBar {
 public:
  ProgressBar();

 private:
  std::jthread painter_;
};

}  // namespace tilesim
