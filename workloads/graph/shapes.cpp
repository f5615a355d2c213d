#include "workloads/graph/shapes.hpp"

#include <fmt/format.h>

#include "support/arithmetic.hpp"
#include "workloads/graph/hbc.hpp"
#include "workloads/graph/quantization.hpp"
#include "workloads/graph/vector_shapes.hpp"
#include "workloads/graph/window.hpp"
#include "workloads/graph/winograd.hpp"

namespace tilesim {
namespace {

/// PopXL's contract.
void check_scale(const Graph& graph, const Operator& op, const Format& first, const Format& second) {
  if (!op.literal_scale && !op.scale_tensor) return;
  if (!first.is_narrow() && !second.is_narrow()) {
    op.refuse(
        fmt::format("log2_scale is only for FP8 and other narrow formats, and the formats here are {} and {}",
                    first.name, second.name));
  }
  if (op.is_block_cast()) {
    op.refuse(fmt::format("{} has a scale for each block, and takes no log2_scale", second.name));
  }
  if (!op.scale_tensor) return;
  const Value& scale = graph.values[*op.scale_tensor];
  if (!scale.type.shape.empty()) {
    op.refuse("log2_scale must be a scalar, of shape [], and " + describe(scale));
  }
  if (scale.type.format != &formats::int32) op.refuse("log2_scale must be int32, and " + describe(scale));
  if (scale.role == Role::result) {
    op.refuse(
        fmt::format("log2_scale must be under 'tensors', and '{}' is an operator's result", scale.name));
  }
}

const Format& product_format(const Graph& graph, Operator& op) {
  const Value& x = graph.values[op.inputs[0]];
  const Value& w = graph.values[op.inputs[1]];
  const Format& format = *x.type.format;
  if (&format != w.type.format && !(format.is_narrow() && w.type.format->is_narrow())) {
    op.refuse(fmt::format("the operands must have one format, or both be narrow, as FP8 is; {} and {}",
                          describe(x), describe(w)));
  }
  check_scale(graph, op, format, *w.type.format);
  if (op.partials == nullptr) op.partials = &default_partials(format);
  if (format.is_narrow()) return formats::float16;
  return &format == &formats::int8 && !op.quantization ? formats::int32 : format;
}

int64_t output_channels(const Operator& op, const ConvAttributes& conv, const Value& x, int64_t channels,
                        const Value& w) {
  const Shape& weights = w.type.shape;
  if (weights[0] % conv.groups != 0) {
    op.refuse(fmt::format("{} groups do not divide the {} channels along the first axis of '{}'", conv.groups,
                          weights[0], w.name));
  }
  const int64_t expected = conv.transposed ? weights[0] : weights[1] * conv.groups;
  if (channels != expected) {
    op.refuse(fmt::format("'{}' has {} channels, and '{}' {} with groups {} takes {}", x.name, channels,
                          w.name, to_string(weights), conv.groups, expected));
  }
  return conv.transposed ? weights[1] * conv.groups : weights[0];
}

void check_bias(const Graph& graph, const Operator& op, int64_t channels) {
  if (op.inputs.size() < 3) return;
  const Value& bias = graph.values[op.inputs[2]];
  if (bias.type.shape != Shape{channels}) {
    op.refuse(fmt::format("the bias must have shape [{}], a value for each output channel, and {}", channels,
                          describe(bias)));
  }
  if (!graph.type_of(op.inputs[0]).format->is_float() &&
      (bias.type.format->is_float() || bias.type.format->bits > 32)) {
    op.refuse("the bias of integer operands must be an integer of at most 32 bits, and " + describe(bias));
  }
}

Shape conv_shape(const Graph& graph, const Operator& op, ConvAttributes& conv) {
  const Value& x = graph.values[op.inputs[0]];
  const Value& w = graph.values[op.inputs[1]];
  const size_t rank = x.type.shape.size();
  if (w.type.shape.size() != rank || (rank != 4 && (rank != 3 || conv.channels_last))) {
    op.refuse(
        fmt::format("input and kernel must both have 4 axes, or 3; {} and {}", describe(x), describe(w)));
  }
  if (rank == 3) conv.window[0] = {};
  const Shape image = graph.image_shape(op, op.inputs[0]);
  const Shape kernel = graph.kernel_shape(op);
  Shape shape{image[0], output_channels(op, conv, x, image[1], w)};
  for (const size_t axis : {0, 1}) {
    shape.push_back(output_size(op, conv.window.at(axis), conv.same_padding, conv.transposed, axis,
                                image[2 + axis], kernel[2 + axis]));
  }
  check_bias(graph, op, shape[1]);
  if (rank == 3) shape.erase(shape.begin() + 2);
  return conv.channels_last ? permuted(shape, to_channels_last) : shape;
}

Shape matmul_shape(const Graph& graph, const Operator& op) {
  const Shape a = left_matrix_shape(graph, op);
  const Shape b = right_matrix_shape(graph, op);
  const std::string operands =
      describe(graph.values[op.inputs[0]]) + " and " + describe(graph.values[op.inputs[1]]);
  if (a.size() < 2 || b.size() < 2 || a.back() != b[b.size() - 2]) {
    const bool is_transposed = std::get<MatmulAttributes>(op.attributes).transposes_weights;
    op.refuse(fmt::format("the operands must be [..., m, k] and {}; {}",
                          is_transposed ? "[n, k]" : "[..., k, n]", operands));
  }
  const std::optional<Shape> leading = broadcast_shape({a.begin(), a.end() - 2}, {b.begin(), b.end() - 2});
  if (!leading) op.refuse("the leading axes do not broadcast; " + operands);
  if (op.inputs.size() > 2 && b.size() > 2) op.refuse("a bias needs weights with two axes; " + operands);
  check_bias(graph, op, b.back());
  return concatenated(*leading, {a[a.size() - 2], b.back()});
}

}  // namespace

Shape left_matrix_shape(const Graph& graph, const Operator& matmul) {
  const TensorType& a = graph.type_of(matmul.inputs[0]);
  const Shape b = right_matrix_shape(graph, matmul);
  const bool flattens =
      std::get<MatmulAttributes>(matmul.attributes).flattens && b.size() == 2 && a.elements() % b[0] == 0;
  return flattens ? Shape{a.elements() / b[0], b[0]} : a.shape;
}

Shape right_matrix_shape(const Graph& graph, const Operator& matmul) {
  Shape shape = graph.type_of(matmul.inputs[1]).shape;
  if (std::get<MatmulAttributes>(matmul.attributes).transposes_weights && shape.size() > 1) {
    std::swap(shape[shape.size() - 2], shape.back());
  }
  return shape;
}

size_t channel_axis(const Graph& graph, const Operator& op) {
  const bool is_last = op.is<MatmulAttributes>() || has_channels_last(op);
  return is_last ? graph.type_of(op.result).shape.size() - 1 : 1;
}

ChannelFactors factors_for_weights(const Graph& graph, const Operator& op,
                                   const std::vector<double>& factors) {
  const Shape& shape = graph.type_of(op.inputs[1]).shape;
  const Shape strides = row_major_strides(shape);
  const auto* conv = std::get_if<ConvAttributes>(&op.attributes);
  if (conv == nullptr ? std::get<MatmulAttributes>(op.attributes).transposes_weights : !conv->transposed) {
    return {factors, static_cast<size_t>(strides[0])};
  }
  // The output channels of a group are along the second axis.
  if (conv == nullptr || conv->groups == 1) return {factors, static_cast<size_t>(strides[1])};
  ChannelFactors expanded{{}, static_cast<size_t>(strides[1])};
  for (int64_t input = 0; input < shape[0]; ++input) {
    const auto first = factors.begin() + input / (shape[0] / conv->groups) * shape[1];
    expanded.values.insert(expanded.values.end(), first, first + shape[1]);
  }
  return expanded;
}

BlockLayout operand_blocks(const Graph& graph, const Operator& op, size_t side) {
  const Shape& shape = graph.type_of(op.inputs[side]).shape;
  const auto* conv = std::get_if<ConvAttributes>(&op.attributes);
  if (conv == nullptr) {
    if (side == 0) return {left_matrix_shape(graph, op).back(), 1};
    return blocks_along(
        shape, shape.size() - (std::get<MatmulAttributes>(op.attributes).transposes_weights ? 1 : 2));
  }
  if (side == 1 && !conv->transposed) return blocks_along(shape, 1);
  const BlockLayout all = blocks_along(shape, side == 1 ? 0 : channel_axis(graph, op));
  return {all.length / conv->groups, all.inner};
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

TensorType infer_result(const Graph& graph, Operator& op) {
  check_quantization(graph, op);
  if (const auto* cast = std::get_if<CastAttributes>(&op.attributes)) {
    const TensorType& source = graph.type_of(op.inputs[0]);
    check_scale(graph, op, *source.format, *cast->to);
    return {cast->to, source.shape};
  }
  if (op.is<HbcAttributes>()) {
    TensorType type = infer_hbc(graph, op);
    check_scale(graph, op, *graph.type_of(op.inputs[0]).format, *type.format);
    return type;
  }
  auto* conv = std::get_if<ConvAttributes>(&op.attributes);
  TensorType type = op.is_matrix()
                        ? TensorType{&product_format(graph, op),
                                     conv != nullptr ? conv_shape(graph, op, *conv) : matmul_shape(graph, op)}
                        : infer_vector_result(graph, op);
  check_shape_limits(type.shape, fmt::format("the result of '{}'", op.name), op.location);
  if (conv != nullptr) check_winograd(graph, op);
  if (op.cast) type.format = op.cast->attributes.to;
  return type;
}

int64_t mac_count(const Graph& graph, const Operator& op) {
  if (!op.is_matrix()) return 0;
  const TensorType& x = graph.type_of(op.inputs[0]);
  const TensorType& w = graph.type_of(op.inputs[1]);
  const auto* conv = std::get_if<ConvAttributes>(&op.attributes);
  const int64_t outputs = graph.type_of(op.result).elements();
  if (conv == nullptr) return checked_multiply(outputs, left_matrix_shape(graph, op).back());
  return checked_multiply(conv->transposed ? x.elements() : outputs,
                          element_count({w.shape.begin() + 1, w.shape.end()}));
}

std::vector<int64_t> broadcast_matrices(const Shape& operand, const Shape& result) {
  const Shape leading(result.begin(), result.end() - 2);
  return offsets_of(leading, broadcast_strides({operand.begin(), operand.end() - 2}, leading));
}

}  // namespace tilesim
