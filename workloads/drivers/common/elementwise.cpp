#include "workloads/drivers/common/elementwise.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "workloads/drivers/common/expressions.hpp"

namespace tilesim {
namespace {

using enum Function;
using formats::float32;
using formats::int32;

/// Both are first brought to one scale, with 20 bits to spare.
ScalarOperand quantized_sum(ExpressionBuilder& f, const VectorEmitter& emitter,
                            const std::array<ScalarOperand, 2>& values) {
  constexpr int spare_bits = 20;
  const double common =
      2.0 * std::max(emitter.quantization_of(0).scale(), emitter.quantization_of(1).scale());
  std::vector<ScalarOperand> terms;
  for (const size_t input : {0, 1}) {
    terms.push_back(rescaled(f, f.apply(shift, int32, {values.at(input), number(spare_bits)}),
                             to_fixed_point(emitter.quantization_of(input).scale() / common)));
  }
  return rescaled(
      f, f.apply(add, int32, terms),
      to_fixed_point(std::ldexp(common, -spare_bits) / emitter.op().quantization.value().scale()));
}

class ElementExpression {
 public:
  ElementExpression(const VectorEmitter& emitter, const std::vector<View>& operands, const Format& result,
                    ExpressionBuilder& expression)
      : emitter_(emitter),
        op_(emitter.op()),
        operands_(operands),
        format_(arithmetic_format(result)),
        f_(expression) {}

  void operator()(const ArithmeticAttributes& arithmetic) {
    constexpr std::array functions{add, subtract, multiply, divide, minimum, maximum};
    if (!op_.quantization) {
      return finish(
          f_.apply(functions.at(static_cast<size_t>(arithmetic.function)), format_, {read(0), read(1)}));
    }
    const std::array values{centred(f_, operands_[0].typed(), emitter_.quantization_of(0)),
                            centred(f_, operands_[1].typed(), emitter_.quantization_of(1))};
    if (arithmetic.function == Arithmetic::add) {
      return requantize_code(f_, quantized_sum(f_, emitter_, values), op_);
    }
    const float factor =
        emitter_.quantization_of(0).scale() * emitter_.quantization_of(1).scale() / op_.quantization->scale();
    requantize_code(
        f_, rescaled(f_, f_.apply(multiply, int32, {values[0], values[1]}), to_fixed_point(factor)), op_);
  }

  void operator()(const ActivationAttributes& curve) { finish(activation_at(curve, read(0))); }

  void operator()(const BatchNormAttributes& norm) {
    const bool has_statistics = operands_.size() > 3;
    const Format& format = has_statistics && format_.bits < 32 ? float32 : format_;
    ScalarOperand x = read(0);
    if (has_statistics) {
      const ScalarOperand deviation =
          f_.apply(square_root, format, {f_.apply(add, format, {read(4), number(norm.epsilon)})});
      x = f_.apply(divide, format, {f_.apply(subtract, format, {x, read(3)}), deviation});
    }
    finish(f_.apply(add, format, {f_.apply(multiply, format, {x, read(1)}), read(2)}));
  }

  void operator()(const RequantizeAttributes& /*requantize*/) {
    const Typed x = operands_[0].typed();
    const std::optional<Quantization>& from = emitter_.graph().values[op_.inputs.front()].quantization;
    if (from && op_.quantization) {
      // TFLite's activations divide the scales in float32, and its QUANTIZE in float64.
      const double factor = op_.activation.clamps() ? from->scale() / op_.quantization->scale()
                                                    : double{from->scale()} / op_.quantization->scale();
      requantize_code(f_, rescaled(f_, centred(f_, x, *from), to_fixed_point(factor)), op_);
    } else if (op_.quantization) {
      requantize_code(
          f_,
          f_.apply(round, float32, {f_.apply(divide, float32, {read(0), number(op_.quantization->scale())})}),
          op_);
    } else {
      finish(from ? f_.apply(multiply, float32, {centred(f_, x, *from), number(from->scale())}) : read(0));
    }
  }

  template <class Other>
  requires MatrixKind<Other> || MovingKind<Other> ||
      OneOf<Other, CastAttributes, HbcAttributes, PoolAttributes, ReductionAttributes, SoftmaxAttributes>
  void operator()(const Other& /*attributes*/) { unreachable("the operator is elementwise"); }

 private:
  ScalarOperand activation_at(const ActivationAttributes& curve, const ScalarOperand& x) {
    const Format& wide = sum_format(format_);
    switch (curve.curve) {
      case Activation::leaky_relu: {
        const ScalarOperand sloped = f_.apply(multiply, format_, {x, number(curve.alpha)});
        return f_.apply(select, format_, {f_.apply(less, format_, {x, number(0)}), sloped, x});
      }
      case Activation::sigmoid: {
        const ScalarOperand odds = f_.apply(exp, wide, {f_.apply(subtract, wide, {number(0), x})});
        return f_.apply(divide, wide, {number(1), f_.apply(add, wide, {odds, number(1)})});
      }
      case Activation::tanh:
        return f_.apply(tanh, wide, {x});
      case Activation::hard_sigmoid:
        return hard_sigmoid_at(curve, x);
      case Activation::hard_swish:
        return f_.apply(multiply, format_, {x, hard_sigmoid_at(curve, x)});
      case Activation::nonzero:
        return f_.apply(select, format_, {x, number(1), number(0)});
    }
    unreachable("the curve is one of these");
  }

  ScalarOperand hard_sigmoid_at(const ActivationAttributes& curve, const ScalarOperand& x) {
    const ScalarOperand line =
        f_.apply(add, format_, {f_.apply(multiply, format_, {x, number(curve.alpha)}), number(curve.beta)});
    return f_.apply(minimum, format_, {f_.apply(maximum, format_, {line, number(0)}), number(1)});
  }

  ScalarOperand read(size_t input) { return f_.read(operands_[input].typed()); }
  void finish(const ScalarOperand& value) { clamp_to_activation(f_, value, op_, format_); }

  const VectorEmitter& emitter_;
  const Operator& op_;
  const std::vector<View>& operands_;
  const Format& format_;
  ExpressionBuilder& f_;
};

}  // namespace

void emit_elementwise(VectorEmitter& emitter, const std::vector<View>& operands, const View& result) {
  ExpressionBuilder expression;
  dispatch(emitter.op().attributes, ElementExpression(emitter, operands, *result.format, expression));
  emitter.map(expression, result);
}

}  // namespace tilesim
