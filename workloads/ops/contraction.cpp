#include "workloads/ops/contraction.hpp"

#include <fmt/format.h>

#include "support/arithmetic.hpp"
#include "workloads/ops/attention.hpp"
#include "workloads/ops/infer.hpp"
#include "workloads/ops/window.hpp"

namespace tilesim {
namespace {

const Format& product_format(const Graph& graph, const Operator& op) {
  const Value& x = graph.values[op.operands[0]];
  const Value& w = graph.values[op.operands[1]];
  const std::array formats{x.type.format, w.type.format};
  const auto is_narrow = [&](size_t side) {
    return formats.at(side)->is_narrow() || op.given_scales.at(side);
  };
  const auto is_wide = [&](size_t side) { return formats.at(side)->is_float() && !is_narrow(side); };
  const bool are_small_integers =
      !formats[0]->is_float() && !formats[1]->is_float() && std::max(formats[0]->bits, formats[1]->bits) <= 8;
  const bool go_together = is_narrow(0) ? is_narrow(1) || is_wide(1) : is_wide(0) && is_narrow(1);
  if (formats[0] != formats[1] && !go_together && !are_small_integers) {
    op.refuse(
        fmt::format("the operands must have one format, unless both are small integers or one is narrow, as "
                    "FP8 is; {} and {}",
                    describe(x), describe(w)));
  }
  check_log2_scale(graph, op, *formats[0], *formats[1]);
  if (op.epilogue.format != nullptr) return *op.epilogue.format;
  if (is_narrow(0)) return is_wide(1) ? *formats[1] : formats::float16;
  return are_small_integers && !op.epilogue.quantization ? formats::int32 : *formats[0];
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
  if (!op.has(operand_name::bias)) return;
  const Value& bias = graph.values[op.operand(operand_name::bias)];
  if (bias.type.shape != Shape{channels}) {
    op.refuse(fmt::format("the bias must have shape [{}], a value for each output channel, and {}", channels,
                          describe(bias)));
  }
  if (sums_integers(graph, op) && (bias.type.format->is_float() || bias.type.format->bits > 32)) {
    op.refuse("the bias of integer operands must be an integer of at most 32 bits, and " + describe(bias));
  }
}

Shape conv_shape(const Graph& graph, const Operator& op, ConvAttributes& conv) {
  const Value& x = graph.values[op.operands[0]];
  const Value& w = graph.values[op.operands[1]];
  const size_t rank = x.type.shape.size();
  if (w.type.shape.size() != rank || (rank != 4 && (rank != 3 || conv.channels_last))) {
    op.refuse(
        fmt::format("input and kernel must both have 4 axes, or 3; {} and {}", describe(x), describe(w)));
  }
  if (rank == 3) conv.window[0] = {};
  const Shape image = graph.image_shape(op, op.operands[0]);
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
      describe(graph.values[op.operands[0]]) + " and " + describe(graph.values[op.operands[1]]);
  if (a.size() < 2 || b.size() < 2 || a.back() != b[b.size() - 2]) {
    const bool is_transposed = op.as<MatmulAttributes>().transposes_weights;
    op.refuse(fmt::format("the operands must be [..., m, k] and {}; {}",
                          is_transposed ? "[n, k]" : "[..., k, n]", operands));
  }
  const std::optional<Shape> leading = broadcast_shape({a.begin(), a.end() - 2}, {b.begin(), b.end() - 2});
  if (!leading) op.refuse("the leading axes do not broadcast; " + operands);
  if (op.has(operand_name::bias) && b.size() > 2) {
    op.refuse("a bias needs weights with two axes; " + operands);
  }
  check_bias(graph, op, b.back());
  return concatenated(*leading, {a[a.size() - 2], b.back()});
}

}  // namespace

Shape left_matrix_shape(const Graph& graph, const Operator& matmul) {
  const TensorType& a = graph.type_of(matmul.operands[0]);
  const Shape b = right_matrix_shape(graph, matmul);
  const bool flattens = matmul.as<MatmulAttributes>().flattens && b.size() == 2 && a.elements() % b[0] == 0;
  return flattens ? Shape{a.elements() / b[0], b[0]} : a.shape;
}

Shape right_matrix_shape(const Graph& graph, const Operator& matmul) {
  Shape shape = graph.type_of(matmul.operands[1]).shape;
  if (matmul.as<MatmulAttributes>().transposes_weights && shape.size() > 1) {
    std::swap(shape[shape.size() - 2], shape.back());
  }
  return shape;
}

size_t channel_axis(const Graph& graph, const Operator& op, ValueId id) {
  const bool is_last = op.is<MatmulAttributes>() || op.has_channels_last();
  return is_last ? graph.type_of(id).shape.size() - 1 : 1;
}

ChannelFactors factors_for_weights(const Graph& graph, const Operator& op,
                                   const std::vector<double>& factors) {
  const Shape& shape = graph.type_of(op.operands[1]).shape;
  const Shape strides = row_major_strides(shape);
  const auto* conv = op.find<ConvAttributes>();
  if (conv == nullptr ? op.as<MatmulAttributes>().transposes_weights : !conv->transposed) {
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

bool sums_integers(const Graph& graph, const Operator& op) {
  return !graph.type_of(op.operands[0]).format->is_float() && !op.given_scales[0];
}

TensorType infer_contraction(const Graph& graph, Operator& op) {
  const Format& format = product_format(graph, op);
  return {&format, dispatch(
                       op.as<ContractionAttributes>(),
                       [&](ConvAttributes& conv) { return conv_shape(graph, op, conv); },
                       [&](const MatmulAttributes&) { return matmul_shape(graph, op); })};
}

int64_t mac_count(const Graph& graph, const Operator& op) {
  if (is_attention(op)) return Attention(graph, op).mac_count();
  if (!op.is_contraction()) return 0;
  const TensorType& x = graph.type_of(op.operands[0]);
  const TensorType& w = graph.type_of(op.operands[1]);
  const auto* conv = op.find<ConvAttributes>();
  const int64_t outputs = graph.type_of(op.result()).elements();
  if (conv == nullptr) return checked_multiply(outputs, left_matrix_shape(graph, op).back());
  return checked_multiply(conv->transposed ? x.elements() : outputs,
                          element_count({w.shape.begin() + 1, w.shape.end()}));
}

std::vector<int64_t> broadcast_matrices(const Shape& operand, const Shape& result) {
  const Shape leading(result.begin(), result.end() - 2);
  return offsets_of(leading, broadcast_strides({operand.begin(), operand.end() - 2}, leading));
}

}  // namespace tilesim
