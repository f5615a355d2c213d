// docs/cosimulation.md describes the files that are read here.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "isa/numerics/mac.hpp"
#include "models/rtl/verilate.hpp"
#include "support/yaml.hpp"

namespace tilesim {

/// What is fixed in a unit, or else chosen by a port.
template <class T>
struct Setting {
  std::vector<T> options;
  std::vector<uint32_t> codes;  ///< On the port, for each of them.
  std::optional<Yaml> port;

  bool has(const T& option) const {
    return std::find(options.begin(), options.end(), option) != options.end();
  }
  uint32_t code_of(const T& option) const {
    return port ? codes.at(std::find(options.begin(), options.end(), option) - options.begin()) : 0;
  }
};

using FormatSetting = Setting<const Format*>;

/// A cast unit or a dot-product unit in RTL, and what it should compute.
struct RtlUnit {
  bool is_cast = false;
  RtlDesign design;
  std::map<std::string, Yaml> ports;  ///< By their roles.
  std::vector<Yaml> constants;
  std::optional<int64_t> latency;  ///< If it has no `out_valid`.
  int64_t depth = 1;
  MacRecord mac;
  FormatSetting format;  ///< Of a cast's value, or of `a`.
  // Without options, these two follow `format` and `partials`.
  FormatSetting weight_format;
  FormatSetting result_format;
  FormatSetting partials;
  Setting<Rounding> rounding;
  Setting<Overflow> overflow;
  int64_t log2_scale_bits = 0;  ///< That the cases may use.
  std::string description;      ///< YAML that reads as this again, from any folder.

  bool has(const std::string& role) const { return ports.contains(role); }
};

/// Paths are relative to `file`, which is empty for a text that was made here.
RtlUnit read_unit(const Yaml& root, const std::filesystem::path& file);

/// The `sources` key for these files. Nothing for none.
std::string sources_yaml(const std::vector<std::filesystem::path>& sources);
std::vector<std::filesystem::path> read_paths(const Yaml& root, const std::string& key,
                                              const std::filesystem::path& file);

}  // namespace tilesim
