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

/// Returns the axis of a matrix operator's result that holds the output channels.
size_t channel_axis(const Graph& graph, const Operator& op);

/// Maps one scale factor for each output channel onto the elements of the weights. The operator must be a
/// convolution, or a matmul whose weights have two axes.
ChannelFactors factors_for_weights(const Graph& graph, const Operator& op,
                                   const std::vector<double>& factors);

/// Returns the MX blocks of operand 0 or 1. They run along the reduction channels, and stay within a group.
BlockLayout operand_blocks(const Graph& graph, const Operator& op, size_t side);

/// Returns the index of the matmul operand's matrix that each matrix of the result reads, in row-major order.
std::vector<int64_t> broadcast_matrices(const Shape& operand, const Shape& result);

}  // namespace tilesim
