#pragma once

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// What the command line says of the workload. A workload's own `overrides` come after it, and win.
struct LoadOptions {
  Names inputs;  ///< Each [NAME=]FILE.
  std::optional<int64_t> batch;
  const Format* format = nullptr;
  const Format* weight_format = nullptr;
  const Format* partials = nullptr;
};

/// A preset, or a file of the kind that its extension says. Its operators have their `precision`, but are not
/// converted yet.
Graph load_workload(const std::string& name_or_path, const LoadOptions& options);

}  // namespace tilesim
