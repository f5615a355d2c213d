#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace tilesim {

struct CosimOptions {
  std::vector<std::filesystem::path> sources;  ///< These files, if any, are a modified copy of tilesim's RTL.
  std::filesystem::path failure_folder = "cosim-failure";
};

/// Both counts are numbers of result values.
struct CosimCounts {
  int64_t compared = 0;
  int64_t mismatches = 0;
};

/// Writes the replay file, calls `trace` to write the waveform, and throws a Mismatch that names both files
/// after `details`. If the files cannot be written, the message says so instead.
[[noreturn]] void report_mismatch(const std::filesystem::path& folder, const std::string& details,
                                  const std::string& case_text,
                                  const std::function<void(const std::filesystem::path& waveform)>& trace);

}  // namespace tilesim
