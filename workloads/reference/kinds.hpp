// Evaluates each kind of operator in float64, without the epilogue.
#pragma once

#include "workloads/graph/graph.hpp"
#include "workloads/reference/matrix_product.hpp"

namespace tilesim {

/// Applies the scales and the zero points that the model gives for an operand of a contraction.
std::vector<double> dequantized(const Graph& graph, const Operator& op, size_t side,
                                std::span<const double> codes);

/// The bias is left to the epilogue.
std::vector<double> evaluate_contraction(const Graph& graph, const Operator& op, ArrayViews inputs,
                                         Sums sums);

/// `shapes` has the inputs' shapes, which must broadcast to `result`. Number is double or int64_t.
template <class Number>
std::vector<Number> evaluate_elementwise(const Meaning& op,
                                         const std::vector<std::span<const Number>>& inputs,
                                         const std::vector<Shape>& shapes, const Shape& result);

std::vector<double> evaluate_reduction(const Graph& graph, const Operator& op, const ArrayViews& inputs,
                                       const Shape& result_shape);

std::vector<double> evaluate_pool(const Graph& graph, const Operator& op, std::span<const double> input);

/// Returns where each element of a reindexing's result is in its operands, if those are laid end to end. The
/// offset is negative for padding.
std::vector<int64_t> reindexed_offsets(const Graph& graph, const Operator& op, const Shape& result);

/// Returns where each element of a gather's result is in the table. The offset is negative for an index that
/// is out of range.
std::vector<int64_t> gathered_offsets(const Graph& graph, const Operator& op,
                                      std::span<const double> indices);

std::vector<double> evaluate_attention(const Graph& graph, const Operator& op, const ArrayViews& inputs);

std::vector<double> permuted_values(std::span<const double> values, const Shape& shape,
                                    const std::vector<size_t>& order);

}  // namespace tilesim
