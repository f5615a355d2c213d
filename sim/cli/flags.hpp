// Declares and reads the flags that several commands share.
#pragma once

#include <functional>

#include "isa/numerics/mac.hpp"
#include "sim/cli/arguments.hpp"
#include "sim/run/run.hpp"

namespace tilesim {

/// The dispatcher reads --define before the command runs.
Flag define_flag();
void read_definitions(const Arguments& arguments);

Flag rounding_flag();
Rounding read_rounding(const Arguments& arguments);

uint64_t read_seed(const Arguments& arguments);
int read_log2_scale(const Arguments& arguments);

/// Parses the value of --mac: a preset's name, a file, or inline YAML.
MacUnit read_mac(const std::string& text);

/// Returns null if the flag is not given.
const Format* read_format(const Arguments& arguments, const std::string& flag);
const Format& required_format(const Arguments& arguments, const std::string& flag);

/// Returns the flags of every command that simulates a workload.
std::vector<Flag> run_flags();
/// Returns the flags that save time by skipping the values or the float64 reference.
std::vector<Flag> economy_flags();
/// Returns the flags that go with --format.
std::vector<Flag> conversion_flags();

/// run_flags() includes these flags.
std::vector<Flag> rtl_flags();
CosimOptions read_rtl_flags(const Arguments& arguments);

/// Takes the workload from the first operand, and uses the first --arch. Sets no conversion.
RunOptions read_run_flags(const Arguments& arguments);

std::vector<Flag> generation_flags();
GenerationOptions read_generation_flags(const Arguments& arguments);

/// Uses the first --format if there are several.
ConversionOptions read_conversion_flags(const Arguments& arguments);

/// Returns 0, which means all cores, if --threads is not given.
int read_threads(const Arguments& arguments);

/// Throws at once if a file that one of these flags names cannot be written.
void try_outputs(const Arguments& arguments, const Names& flags);

/// Handles --json. The constructor checks that the file can be written, so that a typo wastes no long run.
class JsonOutput {
 public:
  explicit JsonOutput(const Arguments& arguments);

  static Flag flag() {
    return {"json", "FILE", "write the report as JSON; with '-', to stdout instead of the table"};
  }

  /// Writes the JSON file, if any, and prints the table. With `--json -`, prints the JSON instead.
  void deliver(const std::function<std::string()>& json, const std::string& table) const;

 private:
  std::optional<std::string> path_;
};

}  // namespace tilesim
