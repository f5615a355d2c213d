#include "workloads/ops/infer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "support/arithmetic.hpp"
#include "workloads/ops/contraction.hpp"
#include "workloads/ops/gather.hpp"
#include "workloads/ops/quantization.hpp"
#include "workloads/ops/window.hpp"
#include "workloads/ops/winograd/winograd.hpp"

namespace tilesim {
namespace {

class ShapeRule {
 public:
  ShapeRule(const Graph& graph, const Operator& op)
      : graph_(graph), op_(op), first_(graph.values[op.operands.front()]), shape_(first_.type.shape) {}

  Shape operator()(const ElementwiseAttributes& elementwise) const {
    if (elementwise.per_channel && shape_.size() < 2) {
      op_.refuse("the input must have a batch and channels, and " + describe(first_));
    }
    Shape shape = shape_;
    for (const ValueId id : op_.inputs().subspan(1)) {
      const Value& other = graph_.values[id];
      if (elementwise.per_channel) {
        if (other.type.shape == Shape{shape_[1]}) continue;
        op_.refuse(fmt::format("the parameters must have shape [{}], a value for each channel, and {}",
                               shape_[1], describe(other)));
      }
      const std::optional<Shape> wider = broadcast_shape(shape, other.type.shape);
      if (!wider) {
        op_.refuse(
            fmt::format("the operands do not broadcast; {} and {}", describe(first_), describe(other)));
      }
      shape = *wider;
    }
    return shape;
  }

  Shape operator()(PoolAttributes& pool) const {
    if (shape_.size() != 4 && (shape_.size() != 3 || pool.channels_last)) {
      op_.refuse("the input must have 4 axes, or 3, and " + describe(first_));
    }
    Shape shape = graph_.image_shape(op_, op_.operands.front());
    for (const size_t axis : {0, 1}) shape[2 + axis] = pool_output_size(op_, pool, axis, shape[2 + axis]);
    if (shape_.size() == 3) shape.erase(shape.begin() + 2);
    return pool.channels_last ? permuted(shape, to_channels_last) : shape;
  }

  Shape operator()(const ReductionAttributes& reduction) const {
    for (const ValueId id : op_.inputs()) {
      if (broadcasts_to(graph_.type_of(id).shape, shape_)) continue;
      op_.refuse(fmt::format("each operand must broadcast to the first; {} and {}", describe(first_),
                             describe(graph_.values[id])));
    }
    if (reduction.result == ReductionAttributes::Result::whole_rows) return shape_;
    if (reduction.result == ReductionAttributes::Result::keeps_axes) return collapsed(shape_, reduction.axes);
    return without_axes(shape_, reduction.axes);
  }

  Shape operator()(const GatherAttributes& /*gather*/) const {
    return gather_sizes(graph_, op_).result_shape;
  }

  Shape operator()(const ReindexAttributes& reindex) const {
    return dispatch(reindex,
                    [this](const OneOf<PadAttributes, SliceAttributes, TransposeAttributes, ConcatAttributes,
                                       ReshapeAttributes> auto& each) { return reindexed(each); });
  }

 private:
  Shape reindexed(const SliceAttributes& slice) const {
    Shape shape = shape_;
    for (const AxisSlice& part : slice.axes) {
      if (part.count > 0 && std::max(part.index_at(0), part.index_at(part.count - 1)) >= shape[part.axis]) {
        op_.refuse(
            fmt::format("the slice reaches past the end of axis {}, and {}", part.axis, describe(first_)));
      }
      shape[part.axis] = part.count;
    }
    return shape;
  }

  Shape reindexed(const TransposeAttributes& transpose) const { return permuted(shape_, transpose.order); }

  Shape reindexed(const PadAttributes& pad) const {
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

  Shape reindexed(const ConcatAttributes& concat) const {
    Shape shape = shape_;
    shape[concat.axis] = 0;
    for (const ValueId id : op_.inputs()) {
      Shape part = graph_.type_of(id).shape;
      if (part.size() == shape.size()) part[concat.axis] = shape[concat.axis] += part[concat.axis];
      if (part != shape) {
        op_.refuse(fmt::format("the inputs may differ only along axis {}; {} and {}", concat.axis,
                               describe(first_), describe(graph_.values[id])));
      }
    }
    return shape;
  }

  Shape reindexed(const ReshapeAttributes& reshape) const {
    if (element_count(reshape.shape) != element_count(shape_)) {
      op_.refuse(fmt::format("{}, which cannot become {}", describe(first_), to_string(reshape.shape)));
    }
    return reshape.shape;
  }

  /// Limits how often padding may repeat the input, because even a tiny repeat takes an instruction.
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

void check_vector_operand(const Operator& op, const Value& input) {
  const bool only_moves = op.is<ReindexAttributes, GatherAttributes>();
  const bool takes_integers = only_moves || op.definition->integers != Integers::refused;
  if (!input.quantization && !input.type.format->is_float() && !takes_integers) {
    op.refuse("the inputs must be floats or quantized, and " + describe(input));
  }
  if (input.type.format->is_scaled()) {
    op.refuse("only casts and matrix operators read a format with block scales, and " + describe(input));
  }
}

const Format& vector_result_format(const Graph& graph, const Operator& op) {
  const Typing typing = op.is<GatherAttributes>() ? Typing::mixed : op.definition->typing;
  const size_t leader = typing == Typing::selection ? 1 : 0;
  const Value& first = graph.values[op.operands[leader]];
  for (size_t index = 0; index < op.inputs().size(); ++index) {
    const Value& input = graph.values[op.operands[index]];
    const bool is_like_first = index >= leader && typing != Typing::mixed && typing != Typing::position;
    check_vector_operand(op, input);
    if (index < leader && input.type.format->is_float()) {
      op.refuse("the condition must be truth values or integers, and " + describe(input));
    }
    if (is_like_first && input.type.format != first.type.format) {
      op.refuse(fmt::format("the inputs must have one format; {} and {}", describe(first), describe(input)));
    }
  }
  if (op.epilogue.quantization || typing == Typing::relation) return formats::int8;
  if (typing == Typing::position) return formats::int64;
  return first.quantization ? formats::float32 : *first.type.format;
}

std::vector<TensorType> infer_by_kind(const Graph& graph, Operator& op) {
  using Types = std::vector<TensorType>;
  const TensorType& first = graph.type_of(op.operands.front());
  return dispatch(
      op.attributes, [&](const ContractionAttributes&) { return Types{infer_contraction(graph, op)}; },
      [&](OneOf<ElementwiseAttributes, ReductionAttributes, PoolAttributes, ReindexAttributes,
                GatherAttributes> auto& kind) {
        return Types{{&vector_result_format(graph, op), ShapeRule(graph, op)(kind)}};
      },
      [&](const UpdateAttributes&) { return Types{first}; },
      [&](const CastAttributes& cast) {
        check_log2_scale(graph, op, *first.format, *cast.to);
        return Types{{cast.to, first.shape}};
      },
      [&](const FusedAttributes&) {
        Types types = op.definition->infer(graph, op);
        check_log2_scale(graph, op, *first.format, *types.front().format);
        return types;
      });
}

}  // namespace

std::vector<TensorType> infer_results(const Graph& graph, Operator& op) {
  check_quantization(graph, op);
  std::vector<TensorType> types = infer_by_kind(graph, op);
  if (op.definition->check != nullptr) op.definition->check(graph, op);
  check_shape_limits(types.front().shape, fmt::format("the result of '{}'", op.name), op.location);
  if (op.is<ConvAttributes>()) check_winograd(graph, op);
  if (op.epilogue.cast) types.front().format = op.epilogue.cast->attributes.to;
  return types;
}

ValueId append(Graph& graph, Operator op, const std::string& result_name) {
  const std::vector<TensorType> types = infer_results(graph, op);
  if (op.is<ConcatAttributes>() && types.front().elements() > 0) {
    std::erase_if(op.operands, [&](ValueId id) { return graph.type_of(id).elements() == 0; });
    op.operand_names.resize(op.operands.size());
  }
  op.results = {graph.add({result_name.empty() ? op.name : result_name, types.front(), Role::result,
                           op.location, op.epilogue.quantization})};
  for (const std::string_view name : op.definition->further_results) {
    op.results.push_back(graph.add(
        {fmt::format("{}.{}", op.name, name), types[op.results.size()], Role::result, op.location}));
  }
  graph.add(std::move(op));
  return graph.operators.back().result();
}

void check_log2_scale(const Graph& graph, const Operator& op, const Format& first, const Format& second) {
  if (!op.epilogue.log2_scale && !op.has(operand_name::log2_scale)) return;
  if (!first.is_narrow() && !second.is_narrow()) {
    op.refuse(
        fmt::format("log2_scale is only for FP8 and other narrow formats, and the formats here are {} and {}",
                    first.name, second.name));
  }
  if (op.finds_scales()) {
    op.refuse(fmt::format("{} has a scale for each block, and takes no log2_scale", second.name));
  }
  if (!op.has(operand_name::log2_scale)) return;
  const Value& scale = graph.values[op.operand(operand_name::log2_scale)];
  if (!scale.type.shape.empty()) {
    op.refuse("log2_scale must be a scalar, of shape [], and " + describe(scale));
  }
  if (scale.type.format != &formats::int32) op.refuse("log2_scale must be int32, and " + describe(scale));
  if (scale.role == Role::result) {
    op.refuse(
        fmt::format("log2_scale must be under 'tensors', and '{}' is an operator's result", scale.name));
  }
}

std::optional<Shape> broadcast_shape(Shape first, Shape second) {
  if (first.size() < second.size()) first.swap(second);
  auto size = first.end() - std::ssize(second);
  for (const int64_t other : second) {
    if (*size == 1) *size = other;
    if (*size++ != other && other != 1) return std::nullopt;
  }
  return first;
}

Shape aligned_shape(const Graph& graph, const Operator& op, size_t operand) {
  const Shape& own = graph.type_of(op.operands[operand]).shape;
  const auto* elementwise = op.find<ElementwiseAttributes>();
  Shape shape(graph.type_of(elementwise != nullptr ? op.result() : op.operands.front()).shape.size(), 1);
  const bool is_per_channel = elementwise != nullptr && elementwise->per_channel && operand > 0;
  std::copy(own.begin(), own.end(), is_per_channel ? shape.begin() + 1 : shape.end() - std::ssize(own));
  return shape;
}

Shape collapsed(Shape shape, const std::vector<size_t>& axes) {
  for (const size_t axis : axes) shape[axis] = 1;
  return shape;
}

Shape without_axes(Shape shape, const std::vector<size_t>& axes) {
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) shape.erase(shape.begin() + *axis);
  return shape;
}

}  // namespace tilesim
