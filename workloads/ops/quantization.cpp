#include "workloads/ops/quantization.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace tilesim {
namespace {

using enum Function;
using formats::float32;
using formats::int32;

ScalarOperand centred(Element& e, size_t operand) {
  return e.apply(subtract, int32, {e[operand], quantization_of(e.graph, e.op, operand).zero_point});
}

float scale_of(const Element& e, size_t operand) { return quantization_of(e.graph, e.op, operand).scale(); }

/// Compares with TFLite's tolerance, because its converter leaves such differences. The codes pass unchanged.
bool nearly_equal_quantization(const Quantization& input, const Quantization& result) {
  return input.zero_point == result.zero_point && std::abs(input.scale() - result.scale()) <= 1e-6;
}

double channel_factor(const Graph& graph, const Operator& op, size_t channel) {
  const float input = quantization_of(graph, op, 0).scale();
  const Quantization& weights = quantization_of(graph, op, 1);
  // Only a fully connected layer with one weight scale multiplies the input and weight scales in float32.
  const bool in_float32 = op.is<MatmulAttributes>() && weights.scales.size() == 1;
  return (in_float32 ? input * weights.scale() : double{input} * weights.scale(channel)) /
         op.epilogue.quantization.value().scale();
}

}  // namespace

FixedPoint to_fixed_point(double factor) {
  constexpr int64_t one = int64_t{1} << 31;
  FixedPoint result;
  result.multiplier = std::llround(std::frexp(std::min(factor, 0x1p200), &result.exponent) * one);
  if (result.multiplier == one) result = {one / 2, result.exponent + 1};
  return result.exponent < -31 ? FixedPoint() : result;
}

ScalarOperand rescaled(Expression& e, const ScalarOperand& value, const FixedPoint& factor) {
  const ScalarOperand widened = factor.exponent > 0 ? e.apply(shift, int32, {value, factor.exponent}) : value;
  const ScalarOperand product = e.apply(multiply_high, int32, {widened, factor.multiplier});
  return factor.exponent < 0 ? e.apply(rounding_shift, int32, {product, -factor.exponent}) : product;
}

ScalarOperand quantized_sum(Element& e) {
  // Both operands are first brought to one scale, with 20 bits to spare.
  constexpr int spare_bits = 20;
  const double common = 2.0 * std::max(scale_of(e, 0), scale_of(e, 1));
  std::vector<ScalarOperand> values{centred(e, 0), centred(e, 1)};
  for (const size_t side : {0, 1}) {
    values[side] = rescaled(e, e.apply(shift, int32, {values[side], spare_bits}),
                            to_fixed_point(scale_of(e, side) / common));
  }
  return rescaled(
      e, e.apply(add, int32, values),
      to_fixed_point(std::ldexp(common, -spare_bits) / e.op.epilogue.quantization.value().scale()));
}

ScalarOperand quantized_product(Element& e) {
  const float factor = scale_of(e, 0) * scale_of(e, 1) / e.op.epilogue.quantization.value().scale();
  return rescaled(e, e.apply(multiply, int32, {centred(e, 0), centred(e, 1)}), to_fixed_point(factor));
}

ScalarOperand requantized(Element& e) {
  const std::optional<Quantization>& from = e.graph.values[e.op.operands.front()].quantization;
  const std::optional<Quantization>& to = e.op.epilogue.quantization;
  if (!to) return from ? e.apply(multiply, float32, {centred(e, 0), from->scale()}) : e[0];
  if (!from) return e.apply(round, float32, {e.apply(divide, float32, {e[0], to->scale()})});
  // TFLite's activations divide the scales in float32, and its QUANTIZE in float64.
  const double factor =
      e.op.epilogue.clamp.clamps() ? from->scale() / to->scale() : double{from->scale()} / to->scale();
  return rescaled(e, centred(e, 0), to_fixed_point(factor));
}

void check_quantization(const Graph& graph, const Operator& op) {
  const bool requantizes = op.definition->linearity == Linearity::identity;
  for (size_t index = 0; index < op.inputs().size(); ++index) {
    const Value& input = graph.values[op.operands[index]];
    if (!requantizes && input.quantization.has_value() != op.epilogue.quantization.has_value()) {
      op.refuse(
          fmt::format("the operands and the result must all be quantized, or none; {}", describe(input)));
    }
    if (!input.quantization) continue;
    const bool is_weights = op.is_contraction() && index > 0;
    if (!is_weights && input.quantization->scales.size() > 1) {
      op.refuse(fmt::format("only weights may have a scale for each channel, and '{}' has", input.name));
    }
    if (is_weights && input.quantization->zero_point != 0) {
      op.refuse(fmt::format("the zero point of '{}' must be 0", input.name));
    }
    if (op.is<ReindexAttributes, PoolAttributes>() &&
        !nearly_equal_quantization(*input.quantization, op.epilogue.quantization.value())) {
      op.refuse(fmt::format("'{}' and the result must have one scale and zero point", input.name));
    }
  }
}

Tensor multipliers_of(const Graph& graph, const Operator& op) {
  const size_t count = quantization_of(graph, op, 1).scales.size();
  std::vector<double> table(3 * count);
  for (size_t channel = 0; channel < count; ++channel) {
    const FixedPoint factor = to_fixed_point(channel_factor(graph, op, channel));
    table[channel] = std::max(factor.exponent, 0);
    table[count + channel] = real(factor.multiplier);
    table[2 * count + channel] = std::max(-factor.exponent, 0);
  }
  return tensor_of({&int32, {3, static_cast<int64_t>(count)}}, table);
}

}  // namespace tilesim
