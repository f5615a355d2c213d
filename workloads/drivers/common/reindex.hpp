// Pad, slice and concat, as runs of indices along each axis.
#pragma once

#include <optional>

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// `count` indices of the result from `destination` on take an input's from `source` on, `step` apart.
struct IndexRun {
  int64_t destination = 0;
  int64_t count = 0;
  int64_t source = 0;
  int64_t step = 1;
};

/// For each axis, where this input's elements go. Along each, the runs ascend in the result.
std::vector<std::vector<IndexRun>> index_runs(const Graph& graph, const Operator& op, size_t input);

/// What the elements that no input gives are set to, as it is stored. None if there are no such elements.
std::optional<double> gap_value(const Operator& op);

}  // namespace tilesim
