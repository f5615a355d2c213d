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
Term quantized_sum(Formula& f, const VectorWriter& writer, const std::array<Term, 2>& values) {
  constexpr int spare_bits = 20;
  const double common = 2.0 * std::max(writer.quantization_of(0).scale(), writer.quantization_of(1).scale());
  std::vector<Term> terms;
  for (const size_t input : {0, 1}) {
    terms.push_back(rescaled(f, f.apply(shift, int32, {values.at(input), number(spare_bits)}),
                             to_fixed_point(writer.quantization_of(input).scale() / common)));
  }
  return rescaled(f, f.apply(add, int32, terms),
                  to_fixed_point(std::ldexp(common, -spare_bits) / writer.op().quantization.value().scale()));
}

class ElementFormula {
 public:
  ElementFormula(const VectorWriter& writer, const std::vector<View>& operands, const Format& result,
                 Formula& formula)
      : writer_(writer),
        op_(writer.op()),
        operands_(operands),
        format_(arithmetic_format(result)),
        f_(formula) {}

  void operator()(const ArithmeticAttributes& arithmetic) {
    constexpr std::array functions{add, subtract, multiply, divide, minimum, maximum};
    if (!op_.quantization) {
      return finish(
          f_.apply(functions.at(static_cast<size_t>(arithmetic.function)), format_, {read(0), read(1)}));
    }
    const std::array values{centred(f_, operands_[0].typed(), writer_.quantization_of(0)),
                            centred(f_, operands_[1].typed(), writer_.quantization_of(1))};
    if (arithmetic.function == Arithmetic::add) {
      return finish_code(f_, quantized_sum(f_, writer_, values), op_);
    }
    const float factor =
        writer_.quantization_of(0).scale() * writer_.quantization_of(1).scale() / op_.quantization->scale();
    finish_code(f_, rescaled(f_, f_.apply(multiply, int32, {values[0], values[1]}), to_fixed_point(factor)),
                op_);
  }

  void operator()(const CurveAttributes& curve) { finish(curve_at(curve, read(0))); }

  void operator()(const BatchNormAttributes& norm) {
    const bool has_statistics = operands_.size() > 3;
    const Format& format = has_statistics && format_.bits < 32 ? float32 : format_;
    Term x = read(0);
    if (has_statistics) {
      const Term deviation =
          f_.apply(square_root, format, {f_.apply(add, format, {read(4), number(norm.epsilon)})});
      x = f_.apply(divide, format, {f_.apply(subtract, format, {x, read(3)}), deviation});
    }
    finish(f_.apply(add, format, {f_.apply(multiply, format, {x, read(1)}), read(2)}));
  }

  void operator()(const RecodeAttributes& /*recode*/) {
    const Typed x = operands_[0].typed();
    const std::optional<Quantization>& from = writer_.graph().values[op_.inputs.front()].quantization;
    if (from && op_.quantization) {
      // TFLite's activations divide the scales in float32, and its QUANTIZE in float64.
      const double factor = op_.activation.clamps() ? from->scale() / op_.quantization->scale()
                                                    : double{from->scale()} / op_.quantization->scale();
      finish_code(f_, rescaled(f_, centred(f_, x, *from), to_fixed_point(factor)), op_);
    } else if (op_.quantization) {
      finish_code(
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
  Term curve_at(const CurveAttributes& curve, const Term& x) {
    const Format& wide = sum_format(format_);
    switch (curve.curve) {
      case Curve::leaky_relu: {
        const Term sloped = f_.apply(multiply, format_, {x, number(curve.alpha)});
        return f_.apply(select, format_, {f_.apply(less, format_, {x, number(0)}), sloped, x});
      }
      case Curve::sigmoid: {
        const Term odds = f_.apply(exp, wide, {f_.apply(subtract, wide, {number(0), x})});
        return f_.apply(divide, wide, {number(1), f_.apply(add, wide, {odds, number(1)})});
      }
      case Curve::tanh:
        return f_.apply(tanh, wide, {x});
      case Curve::hard_sigmoid:
        return hard_sigmoid_at(curve, x);
      case Curve::hard_swish:
        return f_.apply(multiply, format_, {x, hard_sigmoid_at(curve, x)});
      case Curve::nonzero:
        return f_.apply(select, format_, {x, number(1), number(0)});
    }
    unreachable("the curve is one of these");
  }

  Term hard_sigmoid_at(const CurveAttributes& curve, const Term& x) {
    const Term line =
        f_.apply(add, format_, {f_.apply(multiply, format_, {x, number(curve.alpha)}), number(curve.beta)});
    return f_.apply(minimum, format_, {f_.apply(maximum, format_, {line, number(0)}), number(1)});
  }

  Term read(size_t input) { return f_.read(operands_[input].typed()); }
  void finish(const Term& value) { clamp_to_activation(f_, value, op_, format_); }

  const VectorWriter& writer_;
  const Operator& op_;
  const std::vector<View>& operands_;
  const Format& format_;
  Formula& f_;
};

}  // namespace

void write_elementwise(VectorWriter& writer, const std::vector<View>& operands, const View& result) {
  Formula formula;
  dispatch(writer.op().attributes, ElementFormula(writer, operands, *result.format, formula));
  writer.map(formula, result);
}

}  // namespace tilesim
