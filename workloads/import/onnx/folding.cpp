#include "workloads/import/onnx/folding.hpp"

#include <algorithm>
#include <cmath>
#include "workloads/graph/arithmetic.hpp"
#include "workloads/graph/shapes.hpp"
#include "workloads/import/onnx/node.hpp"

namespace tilesim {
namespace {

Tensor sliced(const Tensor& tensor, const SliceAttributes& slice, const Shape& shape) {
  Shape strides = row_major_strides(tensor.type.shape);
  int64_t first = 0;
  for (const AxisSlice& part : slice.axes) {
    first += part.begin * strides[part.axis];
    strides[part.axis] *= part.step;
  }
  std::vector<int64_t> offsets = offsets_of(shape, strides);
  for (int64_t& offset : offsets) offset += first;
  return gathered(tensor, shape, offsets);
}

Tensor joined_along(size_t axis, const std::vector<const Tensor*>& parts, const TensorType& type) {
  Tensor result{type};
  const int64_t rows =
      type.elements() == 0 ? 0 : element_count({type.shape.begin(), type.shape.begin() + axis});
  for (int64_t row = 0; row < rows; ++row) {
    for (const Tensor* part : parts) {
      const int64_t row_bytes = part->type.bytes() / rows;
      result.bytes.insert(result.bytes.end(), part->bytes.begin() + row * row_bytes,
                          part->bytes.begin() + (row + 1) * row_bytes);
    }
  }
  return result;
}

}  // namespace

std::optional<Tensor> folded(const Graph& graph, const Operator& op) {
  std::vector<const Tensor*> inputs;
  for (const ValueId id : op.inputs) {
    if (!is_known(graph.values[id])) return std::nullopt;
    inputs.push_back(&graph.values[id].data.value());
  }
  const Tensor& first = *inputs.front();
  if (const auto* arithmetic = std::get_if<ArithmeticAttributes>(&op.attributes)) {
    return combined(inputs, first.type.format, [&](std::span<const double> x) {
      const double result = result_of(arithmetic->function, x[0], x[1]);
      return first.type.format->is_float() ? result : std::trunc(result);
    });
  }
  Operator checked = op;
  const TensorType type = infer_result(graph, checked);
  if (type.elements() > most_folded_elements) return std::nullopt;
  if (const auto* cast = std::get_if<CastAttributes>(&op.attributes)) {
    return converted(first, *cast->to, {0, cast->rounding, cast->overflow});
  }
  if (const auto* slice = std::get_if<SliceAttributes>(&op.attributes)) {
    return sliced(first, *slice, type.shape);
  }
  if (const auto* transpose = std::get_if<TransposeAttributes>(&op.attributes)) {
    return transposed(first, transpose->order);
  }
  if (const auto* concat = std::get_if<ConcatAttributes>(&op.attributes)) {
    return joined_along(concat->axis, inputs, type);
  }
  return op.is<ReshapeAttributes>() ? std::optional(Tensor{type, first.bytes}) : std::nullopt;
}

std::optional<Tensor> combined(const std::vector<const Tensor*>& tensors, const Format* format,
                               const std::function<double(std::span<const double>)>& function) {
  std::optional<Shape> shape = Shape();
  for (const Tensor* tensor : tensors) {
    shape = shape ? broadcast_shape(*shape, tensor->type.shape) : std::nullopt;
  }
  if (!shape || element_count(*shape) > most_folded_elements) return std::nullopt;
  std::vector<std::vector<double>> operands;
  operands.reserve(tensors.size());
  for (const Tensor* tensor : tensors) {
    operands.push_back(values_of(
        gathered(*tensor, *shape, offsets_of(*shape, broadcast_strides(tensor->type.shape, *shape)))));
  }
  std::vector<double> results(element_count(*shape));
  std::vector<double> arguments(tensors.size());
  for (size_t i = 0; i < results.size(); ++i) {
    for (size_t operand = 0; operand < operands.size(); ++operand) arguments[operand] = operands[operand][i];
    results[i] = function(arguments);
  }
  return tensor_of({format != nullptr ? format : tensors.back()->type.format, *shape}, results);
}

}  // namespace tilesim
