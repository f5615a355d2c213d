#pragma once

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// As infer_result(), for the operators that go element by element, reduce, or only move elements.
TensorType infer_vector_result(const Graph& graph, Operator& op);

}  // namespace tilesim
