#pragma once

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// As infer_result(), for the operators that go element by element, reduce, or only move elements.
TensorType infer_vector_result(const Graph& graph, Operator& op);

/// Of an input of an elementwise operator: with the result's rank, and 1 where it is broadcast.
Shape aligned_shape(const Graph& graph, const Operator& op, size_t input);

}  // namespace tilesim
