#pragma once

#include <functional>

#include "workloads/graph/graph.hpp"

// Converts between a value's tensor and the parts that the device stores, each of which is a value.

namespace tilesim {

/// Calls `write` for the value itself and for each of its tables, with tensors of their stored types.
void write_parts(const Graph& graph, ValueId id, const Tensor& tensor,
                 const std::function<void(ValueId, const Tensor&)>& write);

Tensor read_parts(const Graph& graph, ValueId id, const std::function<Tensor(ValueId)>& read);

}  // namespace tilesim
