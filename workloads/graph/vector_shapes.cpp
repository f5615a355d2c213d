#include "workloads/graph/vector_shapes.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <utility>
#include "support/arithmetic.hpp"
#include "workloads/graph/window.hpp"

namespace tilesim {
namespace {

class ShapeRule {
 public:
  ShapeRule(const Graph& graph, const Operator& op)
      : graph_(graph), op_(op), first_(graph.values[op.inputs.front()]), shape_(first_.type.shape) {}

  Shape operator()(const ArithmeticAttributes& /*arithmetic*/) const {
    const Value& second = graph_.values[op_.inputs[1]];
    const Shape& other = second.type.shape;
    Shape shape = shape_.size() > other.size() ? shape_ : other;
    for (size_t back = 1; back <= std::min(shape_.size(), other.size()); ++back) {
      const auto [smaller, larger] = std::minmax(shape_[shape_.size() - back], other[other.size() - back]);
      if (smaller != 1 && smaller != larger) {
        op_.refuse(
            fmt::format("the operands do not broadcast; {} and {}", describe(first_), describe(second)));
      }
      shape[shape.size() - back] = larger;
    }
    return shape;
  }

  Shape operator()(PoolAttributes& pool) const {
    if (shape_.size() != 4) op_.refuse("the input must have 4 axes, and " + describe(first_));
    Shape shape = graph_.image_shape(op_, op_.inputs.front());
    for (const size_t axis : {0, 1}) {
      shape[2 + axis] = output_size(op_, pool.window.at(axis), pool.same_padding, false, axis,
                                    shape[2 + axis], pool.kernel.at(axis));
    }
    return pool.channels_last ? permuted(shape, to_channels_last) : shape;
  }

  Shape operator()(const MeanAttributes& mean) const {
    Shape shape;
    for (size_t axis = 0; axis < shape_.size(); ++axis) {
      const bool is_reduced = std::binary_search(mean.axes.begin(), mean.axes.end(), axis);
      if (!is_reduced || mean.keeps_axes) shape.push_back(is_reduced ? 1 : shape_[axis]);
    }
    return shape;
  }

  Shape operator()(const PadAttributes& pad) const {
    if (pad.before.size() != shape_.size()) {
      op_.refuse(fmt::format("the padding is for {} axes, and {}", pad.before.size(), describe(first_)));
    }
    Shape shape = shape_;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (std::min(pad.before[axis], pad.after[axis]) < 0) op_.refuse("the padding is negative");
      shape[axis] = checked_add(shape[axis], checked_add(pad.before[axis], pad.after[axis]));
    }
    return shape;
  }

  Shape operator()(const ConcatAttributes& concat) const {
    Shape shape = shape_;
    shape[concat.axis] = 0;
    for (const ValueId id : op_.inputs) {
      Shape part = graph_.type_of(id).shape;
      if (part.size() == shape.size()) part[concat.axis] = shape[concat.axis] += part[concat.axis];
      if (part != shape) {
        op_.refuse(fmt::format("the inputs may differ only along axis {}; {} and {}", concat.axis,
                               describe(first_), describe(graph_.values[id])));
      }
    }
    return shape;
  }

  Shape operator()(const ReshapeAttributes& reshape) const {
    if (element_count(reshape.shape) != element_count(shape_)) {
      op_.refuse(fmt::format("{}, which cannot become {}", describe(first_), to_string(reshape.shape)));
    }
    return reshape.shape;
  }

  Shape operator()(const SoftmaxAttributes& /*softmax*/) const {
    if (shape_.empty()) op_.refuse("the input must have an axis, and " + describe(first_));
    return shape_;
  }

  Shape operator()(const auto& /*keeps the shape*/) const { return shape_; }

 private:
  const Graph& graph_;
  const Operator& op_;
  const Value& first_;
  const Shape& shape_;
};

}  // namespace

TensorType infer_vector_result(const Graph& graph, Operator& op) {
  const Value& first = graph.values[op.inputs.front()];
  for (const ValueId id : op.inputs) {
    const Value& input = graph.values[id];
    if (!input.quantization && !input.type.format->is_float()) {
      op.refuse("the inputs must be floats or quantized, and " + describe(input));
    }
    if (input.type.format != first.type.format) {
      op.refuse(fmt::format("the inputs must have one format; {} and {}", describe(first), describe(input)));
    }
  }
  const Format* unquantized = first.quantization ? &formats::float32 : first.type.format;
  // As const, or the rule for all other operators would be the better match.
  const ShapeRule rule(graph, op);
  auto* pool = std::get_if<PoolAttributes>(&op.attributes);
  return {op.quantization ? &formats::int8 : unquantized,
          pool != nullptr ? rule(*pool) : std::visit(rule, std::as_const(op.attributes))};
}

}  // namespace tilesim
