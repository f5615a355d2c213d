#include "workloads/drivers/common/expressions.hpp"

#include <algorithm>
#include <cmath>

#include "support/arithmetic.hpp"

namespace tilesim {
namespace {

using enum Function;
using formats::int32;

double code_of(double bound, const Quantization& quantization) {
  return std::clamp<double>(
      std::round(static_cast<float>(bound) / quantization.scale()) + real(quantization.zero_point), -128,
      127);
}

}  // namespace

ScalarOperand rescaled(ExpressionBuilder& f, const ScalarOperand& value, const FixedPoint& factor) {
  const ScalarOperand widened =
      factor.exponent > 0 ? f.apply(shift, int32, {value, number(factor.exponent)}) : value;
  const ScalarOperand product = f.apply(multiply_high, int32, {widened, number(real(factor.multiplier))});
  return factor.exponent < 0 ? f.apply(rounding_shift, int32, {product, number(-factor.exponent)}) : product;
}

ScalarOperand centred(ExpressionBuilder& f, const Typed& codes, const Quantization& quantization) {
  return f.apply(subtract, int32, {f.read(codes), number(real(quantization.zero_point))});
}

void clamp_to_activation(ExpressionBuilder& f, const ScalarOperand& value, const Operator& op,
                         const Format& format) {
  const auto bound = [&](double limit) {
    return number(op.quantization ? code_of(limit, *op.quantization) : limit);
  };
  // Storing an int8 saturates, so no more is needed without an activation.
  ScalarOperand clamped = value;
  if (std::isfinite(op.activation.lowest)) {
    clamped = f.apply(maximum, format, {clamped, bound(op.activation.lowest)});
  }
  if (std::isfinite(op.activation.highest)) {
    clamped = f.apply(minimum, format, {clamped, bound(op.activation.highest)});
  }
  if (clamped.kind != ScalarOperand::Kind::op) f.apply(convert, format, {clamped});
}

void requantize_code(ExpressionBuilder& f, const ScalarOperand& centred_value, const Operator& op) {
  clamp_to_activation(
      f, f.apply(add, int32, {centred_value, number(real(op.quantization.value().zero_point))}), op, int32);
}

}  // namespace tilesim
