#include "workloads/drivers/common/softmax.hpp"

#include <algorithm>
#include <cmath>

#include "workloads/drivers/common/expressions.hpp"

namespace tilesim {
namespace {

using enum Function;
using formats::int32;

/// gemmlowp's int32 fixed point, in which TFLite's int8 softmax is defined.
class FixedPointMath {
 public:
  explicit FixedPointMath(ExpressionBuilder& expression) : f_(expression) {}

  ScalarOperand plus(const ScalarOperand& a, const ScalarOperand& b) { return f_.apply(add, int32, {a, b}); }
  ScalarOperand minus(const ScalarOperand& a, const ScalarOperand& b) {
    return f_.apply(subtract, int32, {a, b});
  }
  ScalarOperand times(const ScalarOperand& a, const ScalarOperand& b) {
    return f_.apply(multiply_high, int32, {a, b});
  }
  ScalarOperand shifted(const ScalarOperand& a, int bits) {
    return f_.apply(shift, int32, {a, number(bits)});
  }
  ScalarOperand halved(const ScalarOperand& a, int times) {
    return f_.apply(rounding_shift, int32, {a, number(times)});
  }

  /// From 26 fraction bits, and not above zero, to 31. A series covers the last quarter, and a factor each
  /// bit above it.
  ScalarOperand exponential(const ScalarOperand& a) {
    constexpr double exp_of_minus_an_eighth = 1895147668;
    constexpr double a_third = 715827883;
    constexpr std::array exp_of_minus_each_bit{1672461947, 1302514674, 790015084, 290630308,
                                               39332535,   720401,     242};
    const ScalarOperand quarters = shifted(a, -24);
    const ScalarOperand x = minus(shifted(minus(a, shifted(quarters, 24)), 5), number(0x1p28));
    const ScalarOperand square = times(x, x);
    const ScalarOperand higher_terms = plus(halved(times(square, square), 2), times(square, x));
    const ScalarOperand series = halved(plus(times(higher_terms, number(a_third)), square), 1);
    ScalarOperand result =
        plus(number(exp_of_minus_an_eighth), times(number(exp_of_minus_an_eighth), plus(x, series)));
    ScalarOperand bits = minus(number(-1), quarters);
    for (const int32_t factor : exp_of_minus_each_bit) {
      const ScalarOperand higher_bits = shifted(bits, -1);
      result = f_.apply(select, int32,
                        {minus(bits, shifted(higher_bits, 1)), times(result, number(factor)), result});
      bits = higher_bits;
    }
    return f_.apply(select, int32, {a, result, number(0x1p31 - 1)});
  }

  /// Of twice the argument, which is in [1/2, 1), by three of Newton's steps from 48/17 - 32/17 x.
  ScalarOperand reciprocal(const ScalarOperand& half) {
    ScalarOperand estimate = plus(number(1515870810), times(half, number(-1010580540)));
    for (int step = 0; step < 3; ++step) {
      estimate = plus(estimate, shifted(times(estimate, minus(number(0x1p29), times(half, estimate))), 2));
    }
    return shifted(estimate, 1);
  }

 private:
  ExpressionBuilder& f_;
};

View quantized_exponentials(VectorEmitter& emitter, const View& x, const View& largest, double beta) {
  const FixedPoint factor =
      to_fixed_point(std::min(beta * emitter.quantization_of(0).scale() * 0x1p26, 0x1p31 - 1));
  const double lowest_difference = -std::floor(std::ldexp(31, 26 - factor.exponent));
  ExpressionBuilder f;
  FixedPointMath math(f);
  const ScalarOperand difference = math.minus(f.read(x.typed()), f.read(largest.broadcast(x.shape).typed()));
  const ScalarOperand exponential = math.exponential(rescaled(f, difference, factor));
  f.apply(select, int32,
          {f.apply(less, int32, {difference, number(lowest_difference)}), number(0), exponential});
  View exponentials = emitter.scratch(int32, x.shape);
  emitter.map(f, exponentials);
  return exponentials;
}

/// The sum keeps 12 integer bits.
View sum_of(VectorEmitter& emitter, const Reducer& reduce, const View& exponentials) {
  ExpressionBuilder f;
  FixedPointMath(f).halved(f.read(exponentials.typed()), 12);
  const View terms = emitter.scratch(int32, exponentials.shape);
  emitter.map(f, terms);
  return reduce(add, terms, int32);
}

void emit_quantized(VectorEmitter& emitter, const Reducer& reduce, const View& exponentials, const View& y) {
  const View sums = sum_of(emitter, reduce, exponentials);
  const View reciprocals = emitter.scratch(int32, sums.shape);
  ExpressionBuilder row;
  const ScalarOperand sum = row.read(sums.typed());
  FixedPointMath(row).reciprocal(row.apply(
      shift, int32, {sum, row.apply(subtract, int32, {row.apply(leading_zeros, int32, {sum}), number(1)})}));
  emitter.map(row, reciprocals);
  ExpressionBuilder f;
  const ScalarOperand product = f.apply(
      multiply_high, int32, {f.read(reciprocals.broadcast(y.shape).typed()), f.read(exponentials.typed())});
  const ScalarOperand excess_bits =
      f.apply(subtract, int32,
              {number(35), f.apply(leading_zeros, int32, {f.read(sums.broadcast(y.shape).typed())})});
  requantize_code(f, f.apply(rounding_shift, int32, {product, excess_bits}), emitter.op());
  emitter.map(f, y);
}

}  // namespace

void emit_softmax(VectorEmitter& emitter, const Reducer& reduce, const View& x, const View& y) {
  const double beta = std::get<SoftmaxAttributes>(emitter.op().attributes).beta;
  const View largest = reduce(maximum, x, *x.format);
  if (emitter.op().quantization) {
    return emit_quantized(emitter, reduce, quantized_exponentials(emitter, x, largest, beta), y);
  }
  const Format& format = sum_format(*x.format);
  const View exponentials = emitter.scratch(format, x.shape, x);
  ExpressionBuilder power;
  const ScalarOperand difference =
      power.apply(subtract, format, {power.read(x.typed()), power.read(largest.broadcast(x.shape).typed())});
  power.apply(exp, format,
              {beta == 1 ? difference : power.apply(multiply, format, {difference, number(beta)})});
  emitter.map(power, exponentials);
  ExpressionBuilder quotient;
  quotient.apply(divide, format,
                 {quotient.read(exponentials.typed()),
                  quotient.read(reduce(add, exponentials, format).broadcast(x.shape).typed())});
  emitter.map(quotient, y);
}

}  // namespace tilesim
