// Infers the shapes and formats of results, for each kind of operator.
#pragma once

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Checks the operator against its operands, resolves its defaults, and returns the types of its results.
std::vector<TensorType> infer_results(const Graph& graph, Operator& op);

/// Adds the operator and its results to the graph. Returns the first result, which has the operator's name
/// unless `result_name` is given.
ValueId append(Graph& graph, Operator op, const std::string& result_name = {});

/// Refuses a log2 scale that PopXL's contract does not allow between these formats.
void check_log2_scale(const Graph& graph, const Operator& op, const Format& first, const Format& second);

/// Returns the shape that both shapes broadcast to under NumPy's rules, if there is one.
std::optional<Shape> broadcast_shape(Shape first, Shape second);

inline bool broadcasts_to(const Shape& shape, const Shape& wider) {
  return broadcast_shape(shape, wider) == wider;
}

/// Returns an operand's shape with as many axes as the operator works on, and 1 where it is broadcast. The
/// operator must be elementwise or a reduction.
Shape aligned_shape(const Graph& graph, const Operator& op, size_t operand);

/// Returns the shape with an extent of 1 along each of the axes.
Shape collapsed(Shape shape, const std::vector<size_t>& axes);
/// The axes must be in ascending order.
Shape without_axes(Shape shape, const std::vector<size_t>& axes);

}  // namespace tilesim
