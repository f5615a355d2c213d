// Describes pad, slice and concat as runs of indices along each axis.
#pragma once

#include <optional>

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// A run copies `count` input indices, `step` apart from `source` on, to the result from `destination` on.
struct IndexRun {
  int64_t destination = 0;
  int64_t count = 0;
  int64_t source = 0;
  int64_t step = 1;
};

/// Returns each axis's runs, which place this input in the result. They are sorted by destination.
std::vector<std::vector<IndexRun>> index_runs(const Graph& graph, const Operator& op, size_t input);

/// Returns the stored value of the result elements that no input supplies, or nothing if there are none.
std::optional<double> gap_value(const Operator& op);

}  // namespace tilesim
