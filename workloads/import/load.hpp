#pragma once

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Formats are held by name until the workload has been read, because the workload may define them.
struct ConversionOptions {
  std::optional<std::string> format;
  std::optional<std::string> weight_format;
  std::optional<std::string> partials;
  Rounding rounding = Rounding::nearest_even;
  ScaleRule rule;
  std::optional<std::string> activation_format;
  std::optional<std::string> attention_format;
  std::optional<double> smoothing;
  std::optional<std::string> kv_format;
};

Precision asked_precision(const ConversionOptions& options);

/// Holds the command line's options for a workload. The workload's own `overrides` apply later, and win.
struct LoadOptions {
  Names inputs;  ///< Each entry is [NAME=]FILE.
  std::optional<int64_t> batch;
  ConversionOptions conversion;
  std::optional<Memory> weights_memory;
  std::optional<int64_t> tokens;
};

/// Loads a preset, a Hugging Face folder, or a file whose extension tells its kind. The operators'
/// `precision` hints are set, but the graph is not yet converted to those formats.
Graph load_workload(const std::string& name_or_path, const LoadOptions& options);

}  // namespace tilesim
