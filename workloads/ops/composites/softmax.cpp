#include <array>
#include <numeric>

#include "workloads/ops/quantization.hpp"

namespace tilesim {
namespace {

using enum Function;
using formats::int32;

/// Builds expressions in gemmlowp's int32 fixed-point arithmetic, in which TFLite defines its int8 softmax.
class FixedPointMath {
 public:
  explicit FixedPointMath(Expression& expression) : e_(expression) {}

  ScalarOperand plus(const ScalarOperand& a, const ScalarOperand& b) { return e_.apply(add, int32, {a, b}); }
  ScalarOperand minus(const ScalarOperand& a, const ScalarOperand& b) {
    return e_.apply(subtract, int32, {a, b});
  }
  ScalarOperand times(const ScalarOperand& a, const ScalarOperand& b) {
    return e_.apply(multiply_high, int32, {a, b});
  }
  ScalarOperand shifted(const ScalarOperand& a, int bits) { return e_.apply(shift, int32, {a, bits}); }
  ScalarOperand halved(const ScalarOperand& a, int times) {
    return e_.apply(rounding_shift, int32, {a, times});
  }

  /// Returns exp(a) with 31 fraction bits, for an `a` that has 26 and is not positive. A series covers the
  /// remainder modulo 1/4, and each higher bit contributes a constant factor.
  ScalarOperand exponential(const ScalarOperand& a) {
    constexpr double exp_of_minus_an_eighth = 1895147668;
    constexpr double a_third = 715827883;
    constexpr std::array exp_of_minus_each_bit{1672461947, 1302514674, 790015084, 290630308,
                                               39332535,   720401,     242};
    const ScalarOperand quarters = shifted(a, -24);
    const ScalarOperand x = minus(shifted(minus(a, shifted(quarters, 24)), 5), 0x1p28);
    const ScalarOperand square = times(x, x);
    const ScalarOperand higher_terms = plus(halved(times(square, square), 2), times(square, x));
    const ScalarOperand series = halved(plus(times(higher_terms, a_third), square), 1);
    ScalarOperand result = plus(exp_of_minus_an_eighth, times(exp_of_minus_an_eighth, plus(x, series)));
    ScalarOperand bits = minus(-1, quarters);
    for (const int32_t factor : exp_of_minus_each_bit) {
      const ScalarOperand higher_bits = shifted(bits, -1);
      result = e_.apply(select, int32, {minus(bits, shifted(higher_bits, 1)), times(result, factor), result});
      bits = higher_bits;
    }
    return e_.apply(select, int32, {a, result, 0x1p31 - 1});
  }

  /// Returns 1 / (2 * half) for `half` in [1/2, 1), by three Newton steps from the estimate 48/17 - 32/17 x.
  ScalarOperand reciprocal(const ScalarOperand& half) {
    ScalarOperand estimate = plus(1515870810, times(half, -1010580540));
    for (int step = 0; step < 3; ++step) {
      estimate = plus(estimate, shifted(times(estimate, minus(0x1p29, times(half, estimate))), 2));
    }
    return shifted(estimate, 1);
  }

 private:
  Expression& e_;
};

size_t quantized_exponentials(Body& body, double beta, float input_scale) {
  const FixedPoint factor = to_fixed_point(std::min(beta * input_scale * 0x1p26, 0x1p31 - 1));
  const double lowest_difference = -std::floor(std::ldexp(31, 26 - factor.exponent));
  Expression e;
  const ScalarOperand difference =
      e.apply(subtract, int32, {e.read(0), e.read(body.reduce(maximum, 0, formats::int8))});
  const ScalarOperand power = FixedPointMath(e).exponential(rescaled(e, difference, factor));
  return body.map(
      e, e.apply(select, int32, {e.apply(less, int32, {difference, lowest_difference}), 0, power}), int32);
}

Body quantized_softmax(double beta, float input_scale) {
  Body body{1};
  const size_t powers = quantized_exponentials(body, beta, input_scale);
  // The sum keeps 12 integer bits.
  Expression term;
  const size_t sums =
      body.reduce(add, body.map(term, FixedPointMath(term).halved(term.read(powers), 12), int32), int32);

  Expression row;
  const ScalarOperand sum = row.read(sums);
  const ScalarOperand normalized =
      row.apply(shift, int32, {sum, row.apply(subtract, int32, {row.apply(leading_zeros, int32, {sum}), 1})});
  const size_t reciprocals = body.map(row, FixedPointMath(row).reciprocal(normalized), int32);

  Expression e;
  const ScalarOperand product = e.apply(multiply_high, int32, {e.read(reciprocals), e.read(powers)});
  const ScalarOperand excess_bits =
      e.apply(subtract, int32, {35, e.apply(leading_zeros, int32, {e.read(sums)})});
  body.map(e, e.apply(rounding_shift, int32, {product, excess_bits}), int32);
  return body;
}

Body softmax_body(const Graph& graph, const Operator& op) {
  const double beta = op.parameter("beta");
  if (op.epilogue.quantization) return quantized_softmax(beta, quantization_of(graph, op, 0).scale());
  const Format& own = *graph.type_of(op.operands.front()).format;
  const Format& wide = wide_format(own);
  Body body{1};
  Expression power;
  ScalarOperand exponent =
      power.apply(subtract, wide, {power.read(0), power.read(body.reduce(maximum, 0, own))});
  if (beta != 1) exponent = power.apply(multiply, wide, {exponent, beta});
  const size_t powers = body.map(power, power.apply(exp, wide, {exponent}), wide);
  Expression row;
  const size_t inverse =
      body.map(row, row.apply(divide, wide, {1, row.read(body.reduce(add, powers, wide))}), wide);
  Expression e;
  body.map(e, e.apply(multiply, wide, {e.read(powers), e.read(inverse)}), wide);
  return body;
}

Body log_softmax_body(const Graph& graph, const Operator& op) {
  const Format& own = *graph.type_of(op.operands.front()).format;
  const Format& wide = wide_format(own);
  Body body{1};
  const size_t largest = body.reduce(maximum, 0, own);
  const auto lowered = [&](Expression& e) { return e.apply(subtract, wide, {e.read(0), e.read(largest)}); };
  Expression power;
  const size_t powers = body.map(power, power.apply(exp, wide, {lowered(power)}), wide);
  Expression row;
  const size_t logarithm =
      body.map(row, row.apply(log, wide, {row.read(body.reduce(add, powers, wide))}), wide);
  Expression e;
  body.map(e, e.apply(subtract, wide, {lowered(e), e.read(logarithm)}), wide);
  return body;
}

std::vector<double> below_largest(std::span<const double> row) {
  const double largest =
      std::accumulate(row.begin(), row.end(), -std::numeric_limits<double>::infinity(), larger);
  std::vector<double> y(row.begin(), row.end());
  for (double& value : y) value -= largest;
  return y;
}

std::vector<double> softmax_of_row(const Operator& op, const ArrayViews& rows) {
  const double beta = op.parameter("beta");
  std::vector<double> y = below_largest(rows[0]);
  double sum = 0;
  for (double& value : y) sum += value = portable::exp(beta * value);
  for (double& value : y) value /= sum;
  return y;
}

std::vector<double> log_softmax_of_row(const Operator& /*op*/, const ArrayViews& rows) {
  std::vector<double> y = below_largest(rows[0]);
  double sum = 0;
  for (const double value : y) sum += portable::exp(value);
  const double logarithm = portable::log(sum);
  for (double& value : y) value -= logarithm;
  return y;
}

void check_softmax(const Graph& graph, const Operator& op) {
  const Value& x = graph.values[op.operands.front()];
  if (x.type.shape.empty()) op.refuse("the input must have an axis, and " + describe(x));
  const std::optional<Quantization>& to = op.epilogue.quantization;
  if (!to) return;
  if (to->zero_point != -128 || std::abs(to->scale() * 256 - 1) > 1e-3) {
    op.refuse("the result must have the scale 1/256 and the zero point -128");
  }
  if (!(op.parameter("beta") * x.quantization.value().scale() * 0x1p26 > 1)) {
    op.refuse("beta times the input's scale must be above 2^-26");
  }
}

}  // namespace

std::vector<OpDefinition> softmax_definitions() {
  return {{.name = "softmax",
           .kind = ReductionAttributes(),
           .operands = {"x"},
           .parameters = {{"beta", 1}},
           .body = softmax_body,
           .on_row = softmax_of_row,
           .reads = Reads::masked_scores,
           .check = check_softmax},
          {.name = "log_softmax",
           .kind = ReductionAttributes(),
           .operands = {"x"},
           .body = log_softmax_body,
           .on_row = log_softmax_of_row,
           .reads = Reads::masked_scores,
           .check = check_softmax}};
}

}  // namespace tilesim
