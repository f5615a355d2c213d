#include "workloads/graph/vector_shapes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "support/arithmetic.hpp"
#include "workloads/graph/shapes.hpp"
#include "workloads/graph/window.hpp"

namespace tilesim {
namespace {

class ShapeRule {
 public:
  ShapeRule(const Graph& graph, const Operator& op)
      : graph_(graph), op_(op), first_(graph.values[op.inputs.front()]), shape_(first_.type.shape) {}

  Shape operator()(const ArithmeticAttributes& /*arithmetic*/) const {
    const Value& second = graph_.values[op_.inputs[1]];
    const std::optional<Shape> shape = broadcast_shape(shape_, second.type.shape);
    if (!shape) {
      op_.refuse(fmt::format("the operands do not broadcast; {} and {}", describe(first_), describe(second)));
    }
    return *shape;
  }

  Shape operator()(const BatchNormAttributes& /*norm*/) const {
    if (shape_.size() < 2) op_.refuse("the input must have a batch and channels, and " + describe(first_));
    for (const ValueId id : std::span(op_.inputs).subspan(1)) {
      if (graph_.type_of(id).shape == Shape{shape_[1]}) continue;
      op_.refuse(fmt::format("the parameters must have shape [{}], a value for each channel, and {}",
                             shape_[1], describe(graph_.values[id])));
    }
    return shape_;
  }

  Shape operator()(PoolAttributes& pool) const {
    if (shape_.size() != 4 && (shape_.size() != 3 || pool.channels_last)) {
      op_.refuse("the input must have 4 axes, or 3, and " + describe(first_));
    }
    Shape shape = graph_.image_shape(op_, op_.inputs.front());
    for (const size_t axis : {0, 1}) shape[2 + axis] = pool_output_size(op_, pool, axis, shape[2 + axis]);
    if (shape_.size() == 3) shape.erase(shape.begin() + 2);
    return pool.channels_last ? permuted(shape, to_channels_last) : shape;
  }

  Shape operator()(const ReductionAttributes& reduction) const {
    Shape shape;
    for (size_t axis = 0; axis < shape_.size(); ++axis) {
      const bool is_reduced = std::binary_search(reduction.axes.begin(), reduction.axes.end(), axis);
      if (!is_reduced || reduction.keeps_axes) shape.push_back(is_reduced ? 1 : shape_[axis]);
    }
    return shape;
  }

  Shape operator()(const SliceAttributes& slice) const {
    Shape shape = shape_;
    for (const AxisSlice& part : slice.axes) {
      if (part.count > 0 &&
          std::max(part.begin, part.begin + (part.count - 1) * part.step) >= shape[part.axis]) {
        op_.refuse(
            fmt::format("the slice reaches past the end of axis {}, and {}", part.axis, describe(first_)));
      }
      shape[part.axis] = part.count;
    }
    return shape;
  }

  Shape operator()(const TransposeAttributes& transpose) const { return permuted(shape_, transpose.order); }

  Shape operator()(const PadAttributes& pad) const {
    if (pad.before.size() != shape_.size()) {
      op_.refuse(fmt::format("the padding is for {} axes, and {}", pad.before.size(), describe(first_)));
    }
    Shape shape = shape_;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (std::min(pad.before[axis], pad.after[axis]) < 0) op_.refuse("the padding is negative");
      if (pad.mode != PadMode::constant && shape[axis] == 0 && pad.before[axis] + pad.after[axis] > 0) {
        op_.refuse("only a constant can pad an empty axis, and " + describe(first_));
      }
      shape[axis] = checked_add(shape[axis], checked_add(pad.before[axis], pad.after[axis]));
    }
    if (pad.mode == PadMode::reflect || pad.mode == PadMode::wrap) check_repeats(shape);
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

  Shape operator()(SoftmaxAttributes& softmax) const {
    if (shape_.empty()) op_.refuse("the input must have an axis, and " + describe(first_));
    if (softmax.axes.empty()) softmax.axes = {shape_.size() - 1};
    return shape_;
  }

  Shape operator()(const OneOf<ActivationAttributes, RequantizeAttributes> auto& /*keeps the shape*/) const {
    return shape_;
  }

  Shape operator()(
      const OneOf<CastAttributes, ConvAttributes, MatmulAttributes, HbcAttributes> auto& /*other*/) const {
    unreachable("infer_result() has a rule of its own for the operator");
  }

 private:
  /// Each repeat is an instruction, however small it is.
  void check_repeats(const Shape& padded) const {
    constexpr int64_t most_repeats = 10'000;
    double repeats = 1;
    for (size_t axis = 0; axis < padded.size(); ++axis) {
      if (shape_[axis] > 1) repeats *= std::ceil(real(padded[axis]) / real(shape_[axis]));
    }
    if (repeats > most_repeats) {
      op_.refuse(fmt::format("the padding repeats the input more than {} times, and {}",
                             with_separators(most_repeats), describe(first_)));
    }
  }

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
    if (!input.quantization && !input.type.format->is_float() && op.family() != Family::movement) {
      op.refuse("the inputs must be floats or quantized, and " + describe(input));
    }
    if (input.type.format->is_microscaled()) {
      op.refuse("only casts and matrix operators read an MX format, and " + describe(input));
    }
    if (input.type.format != first.type.format && !op.is<BatchNormAttributes>()) {
      op.refuse(fmt::format("the inputs must have one format; {} and {}", describe(first), describe(input)));
    }
  }
  const Format* unquantized = first.quantization ? &formats::float32 : first.type.format;
  const Format* format = op.quantization ? &formats::int8 : unquantized;
  return {format, dispatch(op.attributes, ShapeRule(graph, op))};
}

Shape aligned_shape(const Graph& graph, const Operator& op, size_t input) {
  const Shape& own = graph.type_of(op.inputs[input]).shape;
  Shape shape(graph.type_of(op.result).shape.size(), 1);
  const bool is_per_channel = op.is<BatchNormAttributes>() && input > 0;
  std::copy(own.begin(), own.end(), is_per_channel ? shape.begin() + 1 : shape.end() - std::ssize(own));
  return shape;
}

}  // namespace tilesim
