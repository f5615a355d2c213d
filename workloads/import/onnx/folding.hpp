// Folds constants while a model is read. An operation without a defined result throws UndefinedResult.
#pragma once

#include "workloads/graph/graph.hpp"
#include "workloads/import/onnx/types.hpp"
#include "workloads/ops/exact_arithmetic.hpp"

namespace tilesim {

/// Constant folding computes no tensor with more elements than this.
inline constexpr int64_t most_folded_elements = int64_t{1} << 28;

/// Returns the result's type if the operator can be folded. It must be a cast, simple arithmetic or a change
/// of layout, every input must be known or an absent weight, and the result must not be too large.
std::optional<TensorType> folded_type(const Graph& graph, const Operator& op);
/// Computes the result of an operator that folded_type() accepts. All inputs must have their data.
Tensor folded(const Graph& graph, const Operator& op, const OnnxType& type, const Shape& shape);

void check_folded_size(const Shape& shape);
Shape common_shape(const std::vector<Shape>& shapes);
Tensor broadcast_to(const Tensor& tensor, const Shape& shape);

/// Runs the reference evaluator, in integers if all inputs are integers and otherwise in float64.
Tensor folded_elementwise(const Meaning& op, const std::vector<const Tensor*>& inputs,
                          const OnnxType& result);

/// Returns the integer of this type that has the number's low bits. Refuses a uint64 that int64 cannot hold.
int64_t wrapped(const OnnxType& type, int64_t number);
/// Builds a tensor from the integers, each wrapped around to the type's range.
Tensor wrapped_tensor(const OnnxType& type, const Shape& shape, std::vector<int64_t> integers);

}  // namespace tilesim
