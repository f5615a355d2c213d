#pragma once

#include "workloads/graph/graph.hpp"

namespace tilesim {

TensorType infer_contraction(const Graph& graph, Operator& op);

/// Counts the products of the direct algorithm, including taps on padding. A transposed convolution has as
/// many as the convolution that it transposes.
int64_t mac_count(const Graph& graph, const Operator& op);

Shape left_matrix_shape(const Graph& graph, const Operator& matmul);
/// Returns the second operand's shape as [..., K, N], even if it is stored transposed.
Shape right_matrix_shape(const Graph& graph, const Operator& matmul);

/// Returns the axis that holds the channels of a matrix operator's input or result.
size_t channel_axis(const Graph& graph, const Operator& op, ValueId id);
inline size_t channel_axis(const Graph& graph, const Operator& op) {
  return channel_axis(graph, op, op.result());
}

/// Maps one scale factor for each output channel onto the elements of the weights. The operator must be a
/// convolution, or a matmul whose weights have two axes.
ChannelFactors factors_for_weights(const Graph& graph, const Operator& op,
                                   const std::vector<double>& factors);

/// Returns whether the sums are of integers without scales.
bool sums_integers(const Graph& graph, const Operator& op);

/// Returns the format in which the array and the host sum a contraction's products.
inline const Format& sums_format(const Graph& graph, const Operator& op) {
  return sums_integers(graph, op) ? formats::int32 : formats::float32;
}

/// Returns the index of the matmul operand's matrix that each matrix of the result reads, in row-major order.
std::vector<int64_t> broadcast_matrices(const Shape& operand, const Shape& result);

}  // namespace tilesim
