#include "workloads/graph/shapes.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/arithmetic.hpp"
#include "workloads/graph/hbc.hpp"
#include "workloads/graph/winograd.hpp"

namespace tilesim {
namespace {

/// PopXL's contract.
void check_scale(const Graph& graph, const Operator& op, const Format& first, const Format& second) {
  if (!op.literal_scale && !op.scale_tensor) return;
  if (!first.is_fp8() && !second.is_fp8()) {
    op.refuse(fmt::format("log2_scale is only for FP8, and the formats here are {} and {}", first.name,
                          second.name));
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
  if (&format != w.type.format && !(format.is_fp8() && w.type.format->is_fp8())) {
    op.refuse(fmt::format("the operands must have one format, or both be FP8; {} and {}", describe(x),
                          describe(w)));
  }
  check_scale(graph, op, format, *w.type.format);
  if (op.partials == nullptr) op.partials = &default_partials(format);
  if (format.is_fp8()) return formats::float16;
  return &format == &formats::int8 ? formats::int32 : format;
}

/// As ONNX's SAME_UPPER: an odd amount has its extra one at the end.
void resolve_same_padding(const Operator& op, bool transposed, int64_t size, int64_t reach,
                          WindowAttributes& window) {
  const int64_t total =
      transposed ? reach + window.output_padding - window.stride
                 : std::max<int64_t>(0, (ceil_div(size, window.stride) - 1) * window.stride + reach - size);
  if (total < 0) {
    op.refuse(
        "padding 'same' needs the kernel, with the output padding, to be at least as large as the stride");
  }
  window.padding_before = total / 2;
  window.padding_after = total - total / 2;
}

int64_t output_size(const Operator& op, ConvAttributes& conv, size_t axis, int64_t size, int64_t kernel) {
  const std::string_view name = axis == 0 ? "rows" : "columns";
  WindowAttributes& window = conv.window.at(axis);
  const int64_t reach = (kernel - 1) * window.dilation + 1;
  if (conv.same_padding) resolve_same_padding(op, conv.transposed, size, reach, window);
  const int64_t padding = window.padding_before + window.padding_after;
  if (!conv.transposed) {
    if (size + padding < reach) {
      op.refuse(fmt::format("the kernel spans {} {}, and the input with its padding has {}", reach, name,
                            size + padding));
    }
    return (size + padding - reach) / window.stride + 1;
  }
  if (window.output_padding >= std::max(window.stride, window.dilation)) {
    op.refuse(
        fmt::format("output_padding {} must be less than the stride or the dilation", window.output_padding));
  }
  const int64_t full = (size - 1) * window.stride + reach + window.output_padding;
  if (full <= padding) {
    op.refuse(fmt::format("padding of {} leaves none of the {} output {}", padding, full, name));
  }
  return full - padding;
}

int64_t output_channels(const Operator& op, const ConvAttributes& conv, const Value& x, const Value& w) {
  const Shape& weights = w.type.shape;
  if (weights[0] % conv.groups != 0) {
    op.refuse(fmt::format("{} groups do not divide the {} channels along the first axis of '{}'", conv.groups,
                          weights[0], w.name));
  }
  const int64_t expected = conv.transposed ? weights[0] : weights[1] * conv.groups;
  if (x.type.shape[1] != expected) {
    op.refuse(fmt::format("'{}' has {} channels, and '{}' {} with groups {} takes {}", x.name,
                          x.type.shape[1], w.name, to_string(weights), conv.groups, expected));
  }
  return conv.transposed ? weights[1] * conv.groups : weights[0];
}

Shape conv_shape(const Graph& graph, const Operator& op, ConvAttributes& conv) {
  const Value& x = graph.values[op.inputs[0]];
  const Value& w = graph.values[op.inputs[1]];
  if (x.type.shape.size() != 4 || w.type.shape.size() != 4) {
    op.refuse(fmt::format("input and kernel must have 4 axes; {} and {}", describe(x), describe(w)));
  }
  Shape shape{x.type.shape[0], output_channels(op, conv, x, w)};
  for (const size_t axis : {0, 1}) {
    shape.push_back(output_size(op, conv, axis, x.type.shape[2 + axis], w.type.shape[2 + axis]));
  }
  if (op.inputs.size() > 2) {
    const Value& bias = graph.values[op.inputs[2]];
    if (bias.type.shape != Shape{shape[1]}) {
      op.refuse(fmt::format("the bias must have shape [{}], a value for each output channel, and {}",
                            shape[1], describe(bias)));
    }
  }
  return shape;
}

Shape matmul_shape(const Graph& graph, const Operator& op) {
  const Shape& a = graph.type_of(op.inputs[0]).shape;
  const Shape& b = graph.type_of(op.inputs[1]).shape;
  const std::string operands =
      describe(graph.values[op.inputs[0]]) + " and " + describe(graph.values[op.inputs[1]]);
  if (a.size() < 2 || b.size() < 2 || a.back() != b[b.size() - 2]) {
    op.refuse("the operands must be [..., m, k] and [..., k, n]; " + operands);
  }
  Shape shape = a.size() > b.size() ? a : b;
  for (size_t back = 3; back <= std::min(a.size(), b.size()); ++back) {
    const int64_t from_a = a[a.size() - back];
    const int64_t from_b = b[b.size() - back];
    if (from_a != from_b && from_a != 1 && from_b != 1) {
      op.refuse("the leading axes do not broadcast; " + operands);
    }
    shape[shape.size() - back] = std::max(from_a, from_b);
  }
  shape[shape.size() - 2] = a[a.size() - 2];
  shape.back() = b.back();
  return shape;
}

}  // namespace

const Format& default_partials(const Format& operands) {
  return operands.is_fp8() ? formats::float16 : formats::float32;
}

TensorType infer_result(const Graph& graph, Operator& op) {
  if (const auto* cast = std::get_if<CastAttributes>(&op.attributes)) {
    const TensorType& source = graph.type_of(op.inputs[0]);
    check_scale(graph, op, *source.format, *cast->to);
    return {cast->to, source.shape};
  }
  if (std::holds_alternative<HbcAttributes>(op.attributes)) {
    const TensorType type = infer_hbc(graph, op);
    check_scale(graph, op, *graph.type_of(op.inputs[0]).format, *type.format);
    return type;
  }
  auto* conv = std::get_if<ConvAttributes>(&op.attributes);
  TensorType type{&product_format(graph, op),
                  conv != nullptr ? conv_shape(graph, op, *conv) : matmul_shape(graph, op)};
  check_shape_limits(type.shape, fmt::format("the result of '{}'", op.name), op.location);
  if (conv != nullptr) check_winograd(graph, op);
  return type;
}

int64_t mac_count(const Graph& graph, const Operator& op) {
  if (!op.is_matrix()) return 0;
  const TensorType& x = graph.type_of(op.inputs[0]);
  const TensorType& w = graph.type_of(op.inputs[1]);
  const auto* conv = std::get_if<ConvAttributes>(&op.attributes);
  const int64_t outputs = graph.type_of(op.result).elements();
  if (conv == nullptr) return checked_multiply(outputs, x.shape.back());
  return checked_multiply(conv->transposed ? x.elements() : outputs, w.elements() / w.shape[0]);
}

std::vector<int64_t> broadcast_matrices(const Shape& operand, const Shape& result) {
  std::vector<int64_t> matrices{0};
  int64_t stride = 1;
  for (size_t back = 3; back <= result.size(); ++back) {
    const int64_t size = back <= operand.size() ? operand[operand.size() - back] : 1;
    const size_t inner = matrices.size();
    for (int64_t index = 1; index < result[result.size() - back]; ++index) {
      for (size_t i = 0; i < inner; ++i) matrices.push_back(matrices[i] + (size > 1 ? index * stride : 0));
    }
    stride *= size;
  }
  return matrices;
}

}  // namespace tilesim
