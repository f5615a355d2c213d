// The flags of the commands that simulate a workload.
#pragma once

#include <functional>

#include "sim/cli/arguments.hpp"
#include "sim/run/run.hpp"

namespace tilesim {

std::vector<Flag> run_flags();
/// Those that spare the values, or the reference.
std::vector<Flag> economy_flags();
/// Those that go with --format.
std::vector<Flag> conversion_flags();

/// They are among run_flags().
std::vector<Flag> rtl_flags();
CosimOptions read_rtl_flags(const Arguments& arguments);

/// With the workload, which is the first operand, and the first --arch. Without a conversion.
RunOptions read_run_flags(const Arguments& arguments);

/// With the first --format.
ConversionOptions read_conversion_flags(const Arguments& arguments);

/// Zero for all cores.
int read_threads(const Arguments& arguments);

/// Refuses at once a file of these flags that cannot be written.
void try_outputs(const Arguments& arguments, const Names& flags);

/// Of --json. Its place is tried at once, so that a long run is not lost to a typing mistake.
class JsonOutput {
 public:
  explicit JsonOutput(const Arguments& arguments);

  static Flag flag() {
    return {"json", "FILE", "write the report as JSON; with '-', to stdout instead of the table"};
  }

  /// Writes the file, and prints the table or else the JSON.
  void deliver(const std::function<std::string()>& json, const std::string& table) const;

 private:
  std::optional<std::string> path_;
};

}  // namespace tilesim
