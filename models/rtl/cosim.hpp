#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace tilesim {

struct CosimOptions {
  std::vector<std::filesystem::path> sources;  ///< A changed copy of tilesim's RTL, or none.
  std::filesystem::path failure_folder = "cosim-failure";
};

/// Of result values.
struct CosimCounts {
  int64_t compared = 0;
  int64_t mismatches = 0;
};

/// Writes the file to replay, has `trace` write the waveform, and throws a Mismatch that names both after
/// `details`. If they cannot be written it says so instead.
[[noreturn]] void report_mismatch(const std::filesystem::path& folder, const std::string& details,
                                  const std::string& case_text,
                                  const std::function<void(const std::filesystem::path& waveform)>& trace);

}  // namespace tilesim
