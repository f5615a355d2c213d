#include "workloads/graph/quantization.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace tilesim {
namespace {

void check_softmax(const Operator& op, const Quantization& input, double beta) {
  if (op.quantization.value().zero_point != -128 || std::abs(op.quantization->scale() * 256 - 1) > 1e-3) {
    op.refuse("the result must have the scale 1/256 and the zero point -128");
  }
  if (!(beta * input.scale() * 0x1p26 > 1)) op.refuse("beta times the input's scale must be above 2^-26");
}

/// As far as TFLite asks, whose converter leaves such differences. The codes pass as they are.
bool mean_the_same(const Quantization& input, const Quantization& result) {
  return input.zero_point == result.zero_point && std::abs(input.scale() - result.scale()) <= 1e-6;
}

double channel_factor(const Graph& graph, const Operator& op, size_t channel) {
  const float input = graph.values[op.inputs[0]].quantization.value().scale();
  const Quantization& weights = graph.values[op.inputs[1]].quantization.value();
  // Only a fully connected layer with one scale multiplies the two in float32.
  const bool is_narrow = op.is<MatmulAttributes>() && weights.scales.size() == 1;
  return (is_narrow ? input * weights.scale() : double{input} * weights.scale(channel)) /
         op.quantization.value().scale();
}

}  // namespace

std::vector<double> real_values(const Value& value, const Tensor& tensor) {
  std::vector<double> values = values_of(tensor);
  if (!value.quantization) return values;
  const Quantization& quantization = *value.quantization;
  const size_t count = quantization.scales.size();
  const size_t run = count > 1 ? row_major_strides(tensor.type.shape)[quantization.axis] : 1;
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] =
        (values[i] - static_cast<double>(quantization.zero_point)) * quantization.scale(i / run % count);
  }
  return values;
}

Tensor from_real_values(const Value& value, std::span<const double> values) {
  if (!value.quantization) return tensor_of(value.type, values);
  std::vector<double> codes(values.begin(), values.end());
  for (double& code : codes) {
    code =
        std::round(code / value.quantization->scale()) + static_cast<double>(value.quantization->zero_point);
  }
  return tensor_of(value.type, codes);
}

FixedPoint to_fixed_point(double factor) {
  constexpr int64_t one = int64_t{1} << 31;
  FixedPoint result;
  result.multiplier = std::llround(std::frexp(std::min(factor, 0x1p200), &result.exponent) * one);
  if (result.multiplier == one) result = {one / 2, result.exponent + 1};
  return result.exponent < -31 ? FixedPoint() : result;
}

void check_quantization(const Graph& graph, const Operator& op) {
  const bool requantizes = op.is<RequantizeAttributes>();
  for (size_t index = 0; index < op.inputs.size(); ++index) {
    const Value& input = graph.values[op.inputs[index]];
    if (!requantizes && input.quantization.has_value() != op.quantization.has_value()) {
      op.refuse(
          fmt::format("the operands and the result must all be quantized, or none; {}", describe(input)));
    }
    if (!input.quantization) continue;
    const bool is_weights = op.is_matrix() && index > 0;
    if (!is_weights && input.quantization->scales.size() > 1) {
      op.refuse(fmt::format("only weights may have a scale for each channel, and '{}' has", input.name));
    }
    if (is_weights && input.quantization->zero_point != 0) {
      op.refuse(fmt::format("the zero point of '{}' must be 0", input.name));
    }
    if ((op.family() == Family::movement || op.family() == Family::pool) &&
        !mean_the_same(*input.quantization, op.quantization.value())) {
      op.refuse(fmt::format("'{}' and the result must have one scale and zero point", input.name));
    }
    if (const auto* softmax = std::get_if<SoftmaxAttributes>(&op.attributes)) {
      check_softmax(op, *input.quantization, softmax->beta);
    }
  }
}

void add_multipliers(Graph& graph) {
  for (Operator& op : graph.operators) {
    if (const Shape& scales = op.channel_scales; !scales.empty()) {
      const TensorType type{&formats::int32, {std::ssize(scales)}};
      op.multipliers =
          graph.add_derived({.name = op.name + ".log2_scales",
                             .type = type,
                             .location = op.location,
                             .data = tensor_of(type, std::vector<double>(scales.begin(), scales.end()))});
    }
    if (!op.is_matrix() || !op.quantization) continue;
    const size_t count = graph.values[op.inputs[1]].quantization.value().scales.size();
    std::vector<double> table(3 * count);
    for (size_t channel = 0; channel < count; ++channel) {
      const FixedPoint factor = to_fixed_point(channel_factor(graph, op, channel));
      table[channel] = std::max(factor.exponent, 0);
      table[count + channel] = static_cast<double>(factor.multiplier);
      table[2 * count + channel] = std::max(-factor.exponent, 0);
    }
    const TensorType type{&formats::int32, {3, static_cast<int64_t>(count)}};
    op.multipliers = graph.add_derived({.name = op.name + ".multipliers",
                                        .type = type,
                                        .location = op.location,
                                        .data = tensor_of(type, table)});
  }
}

}  // namespace tilesim
