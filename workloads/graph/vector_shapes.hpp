#pragma once

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// As infer_result(), for the operators that go element by element, reduce, or only move elements.
TensorType infer_vector_result(const Graph& graph, Operator& op);

/// Each element of the result comes from the same place in each input.
bool is_elementwise(const Operator& op);
/// Each element of the result is one of an input, or padding.
bool only_moves(const Operator& op);

/// Of an input of an elementwise operator: with the result's rank, and 1 where it is broadcast.
Shape aligned_shape(const Graph& graph, const Operator& op, size_t input);

}  // namespace tilesim
