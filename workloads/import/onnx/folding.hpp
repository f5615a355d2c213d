// Folds constants while a model is read. An operation without a defined result throws UndefinedResult.
#pragma once

#include "workloads/graph/graph.hpp"
#include "workloads/import/onnx/types.hpp"
#include "workloads/ops/exact_arithmetic.hpp"

namespace tilesim {

/// Constant folding computes no tensor with more elements than this.
inline constexpr int64_t most_folded_elements = int64_t{1} << 28;

/// Returns whether every input is a constant or an absent weight, the result is not too large, and the
/// operator is one that folds, or `must` be folded.
bool can_fold(const Graph& graph, const Operator& op, const TensorType& result, bool must);

/// Computes the result of an elementwise operator, a reduction, a reindexing, a gather or a cast.
Tensor folded(const Graph& graph, const Operator& op, const std::vector<const Tensor*>& inputs,
              const OnnxType& type, const Shape& shape);

struct ModelState;

/// Computes an operator's result from constants and given inputs. Returns null if it depends on anything
/// else.
const Tensor* computed_early(Graph& graph, ValueId id, ModelState& model);

/// Returns a value that keeps computed_early() from computing this one.
ValueId unknown_origin(const Graph& graph, ValueId id);

/// Returns whether the value has an int64 that float64 cannot hold. The largest is held by saturation.
bool has_huge_integers(const Value& value);

void check_folded_size(const Shape& shape);
Shape common_shape(const std::vector<Shape>& shapes);
Tensor broadcast_to(const Tensor& tensor, const Shape& shape);

/// Returns the integer of this type that has the number's low bits. Refuses a uint64 that int64 cannot hold.
int64_t wrapped(const OnnxType& type, int64_t number);
/// Builds a tensor from the integers, each wrapped around to the type's range.
Tensor wrapped_tensor(const OnnxType& type, const Shape& shape, std::vector<int64_t> integers);

}  // namespace tilesim
