#pragma once

#include "support/presets.hpp"
#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Adds the document's tensors, operators and outputs to a graph, which is empty or holds the model that they
/// go on from. That model's `batch`, if one was set, is the first axis of the tensors with `role: input`.
Graph read_workload(const Document& document, Graph graph = {}, std::optional<int64_t> batch = {});

}  // namespace tilesim
