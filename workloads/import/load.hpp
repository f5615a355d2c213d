#pragma once

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// A format's name waits here until the workload is read, which may define it.
struct ConversionOptions {
  std::optional<std::string> format;
  std::optional<std::string> weight_format;
  std::optional<std::string> partials;
  Rounding rounding = Rounding::nearest_even;
  ScaleRule rule;
};

/// What the command line says of the workload. A workload's own `overrides` come after it, and win.
struct LoadOptions {
  Names inputs;  ///< Each [NAME=]FILE.
  std::optional<int64_t> batch;
  ConversionOptions conversion;
};

/// A preset, or a file of the kind that its extension says. Its operators have their `precision`, but are not
/// converted yet.
Graph load_workload(const std::string& name_or_path, const LoadOptions& options);

}  // namespace tilesim
