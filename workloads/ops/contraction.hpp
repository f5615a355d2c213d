#pragma once

#include "workloads/graph/graph.hpp"

namespace tilesim {

TensorType infer_contraction(const Graph& graph, Operator& op);

/// The products of the direct algorithm, padding taps included. A transposed convolution has as many as the
/// convolution that it transposes.
int64_t mac_count(const Graph& graph, const Operator& op);

Shape left_matrix_shape(const Graph& graph, const Operator& matmul);
/// [..., k, n], however it lies.
Shape right_matrix_shape(const Graph& graph, const Operator& matmul);

/// Of a matrix operator's result.
size_t channel_axis(const Graph& graph, const Operator& op);

/// For a convolution, or a matmul whose weights have two axes: how one factor for each output channel falls
/// on the weights.
ChannelFactors factors_for_weights(const Graph& graph, const Operator& op,
                                   const std::vector<double>& factors);

/// Along the channels that a matrix operator sums over, and within its groups.
BlockLayout operand_blocks(const Graph& graph, const Operator& op, size_t side);

/// For each matrix of the result, in row-major order, which matrix of this matmul operand it takes.
std::vector<int64_t> broadcast_matrices(const Shape& operand, const Shape& result);

}  // namespace tilesim
