#pragma once

#include <array>
#include <filesystem>
#include <optional>

#include "support/yaml.hpp"

namespace tilesim {

/// A figure of a point, and a column of the results.
struct Metric {
  std::string_view name;
  bool more_is_better = false;
};

inline constexpr std::array<Metric, 12> metrics{{{"cycles"},
                                                 {"seconds"},
                                                 {"energy_joules"},
                                                 {"area_mm2"},
                                                 {"power_watts"},
                                                 {"utilization", true},
                                                 {"peak_tile_bytes"},
                                                 {"macs"},
                                                 {"fallbacks"},
                                                 {"seconds_per_sample"},
                                                 {"energy_joules_per_sample"},
                                                 {"sqnr_db", true}}};

struct Constraint {
  Metric metric;
  std::optional<double> lowest;
  std::optional<double> highest;
};

/// Keys that change in step. Each value is a Yaml whose key is the whole dotted path.
using Dimension = std::vector<std::vector<Yaml>>;

struct Sweep {
  std::string name;
  std::filesystem::path folder;  ///< Absolute. The points run there.
  std::vector<Yaml> workloads;
  std::vector<Yaml> fixed;  ///< The architecture, and what `set` has.
  Names varied_keys;
  std::vector<Dimension> dimensions;
  std::optional<int64_t> sample_size;
  uint64_t seed = 0;
  Names inputs;
  int64_t timeout_seconds = 3600;
  std::vector<Constraint> constraints;
  std::vector<Metric> objectives;
  Location location;  ///< Of `vary`.

  bool has(std::string_view key) const;
  /// As a column. The error is one only if something asks for it.
  bool reports(const Metric& metric) const;
  bool needs_values() const;
};

/// A preset or a file. docs/sweeps.md describes it.
Sweep read_sweep(const std::string& name_or_path);

}  // namespace tilesim
