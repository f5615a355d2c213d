// Computes on a model's known tensors as it is read. What has no result throws UndefinedResult.
#pragma once

#include "workloads/graph/graph.hpp"
#include "workloads/ops/exact_arithmetic.hpp"

namespace tilesim {

/// Nothing is computed beyond this size as a model is read.
inline constexpr int64_t most_folded_elements = int64_t{1} << 28;

/// Of its result, if the operator is a cast, simple arithmetic or a change of layout, and its inputs are all
/// known or absent weights.
std::optional<TensorType> folded_type(const Graph& graph, const Operator& op);
/// That result, where the inputs have their data.
Tensor folded(const Graph& graph, const Operator& op, const OnnxType& type, const Shape& shape);

void check_folded_size(const Shape& shape);
Shape common_shape(const std::vector<Shape>& shapes);
Tensor broadcast_to(const Tensor& tensor, const Shape& shape);

/// The reference evaluator computes it, in integers if all inputs have those, and else in float64.
Tensor folded_elementwise(const Meaning& op, const std::vector<const Tensor*>& inputs,
                          const OnnxType& result);

/// Each wraps to the type.
Tensor wrapped_tensor(const OnnxType& type, const Shape& shape, std::vector<int64_t> integers);

}  // namespace tilesim
