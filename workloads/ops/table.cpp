#include "workloads/ops/table.hpp"

#include <functional>

#include "workloads/ops/exact_arithmetic.hpp"
#include "workloads/ops/quantization.hpp"

namespace tilesim {

// These operators are defined in composites/ and hbc/.
OpDefinition batch_norm_definition();
OpDefinition hbc_definition();
OpDefinition layer_norm_definition();
OpDefinition mean_definition();
OpDefinition reduce_max_definition();
OpDefinition softmax_definition();

namespace {

using enum Function;
using Integer = int64_t;
using Words = std::vector<std::string_view>;

/// The device computes `expression`. The two scalar functions define the result that it should give.
OpDefinition elementwise(std::string_view name, Words operands, std::vector<Parameter> parameters,
                         ScalarOperand (*expression)(Element&), ScalarFunction<double> on_floats,
                         ScalarFunction<Integer> on_integers = {}, Linearity linearity = Linearity::none) {
  OpDefinition definition{name, ElementwiseAttributes(), std::move(operands),   std::move(parameters),
                          {},   std::move(on_floats),    std::move(on_integers)};
  if (expression != nullptr) definition.body = one_map(expression);
  definition.linearity = linearity;
  return definition;
}

OpDefinition on_constants(std::string_view name, Words operands, ScalarFunction<double> on_floats,
                          ScalarFunction<Integer> on_integers = {}) {
  return elementwise(name, std::move(operands), {}, nullptr, std::move(on_floats), std::move(on_integers));
}

template <class Relation>
OpDefinition relation(std::string_view name) {
  constexpr auto holds = []<class Number>(Number a, Number b) -> Number { return Relation()(a, b) ? 1 : 0; };
  return on_constants(name, {"a", "b"}, static_cast<double (*)(double, double)>(holds),
                      static_cast<Integer (*)(Integer, Integer)>(holds));
}

/// A requantization keeps the real value. Only its epilogue, which may clamp or quantize, changes anything.
OpDefinition requantization(std::string_view name) {
  return elementwise(
      name, {"x"}, {}, requantized, +[](double x) { return x; }, {}, Linearity::identity);
}

OpDefinition contraction(std::string_view name, const ContractionAttributes& kind) {
  return {
      .name = name, .kind = kind, .operands = {"input", "weights", operand_name::bias}, .has_weights = true};
}

template <Function function>
ScalarOperand of_both(Element& e) {
  return e(function, {e[0], e[1]});
}

ScalarOperand clamped_line(Element& e, const ScalarOperand& slope, const ScalarOperand& offset) {
  return e(minimum, {e(maximum, {e(add, {e(multiply, {e[0], slope}), offset}), 0}), 1});
}

ScalarOperand leaky_relu(Element& e) {
  const ScalarOperand sloped = e(multiply, {e[0], e[1]});
  return e(select, {e(less, {e[0], 0}), sloped, e[0]});
}

// The table is never destroyed, because a program may call the C library from its exit handlers.
// clang-format off
const std::vector<OpDefinition>& table = *new std::vector<OpDefinition>{
    contraction("conv", ConvAttributes()),
    contraction("conv_transpose", ConvAttributes{.transposed = true}),
    contraction("matmul", MatmulAttributes()),

    elementwise("add", {"a", "b"}, {},
                [](Element& e) { return e.op.epilogue.quantization ? quantized_sum(e) : of_both<add>(e); },
                +[](double a, double b) { return a + b; }, exact::sum, Linearity::sum),
    elementwise("mul", {"a", "b"}, {},
                [](Element& e) { return e.op.epilogue.quantization ? quantized_product(e) : of_both<multiply>(e); },
                +[](double a, double b) { return a * b; }, exact::product, Linearity::product),
    elementwise("sub", {"a", "b"}, {}, of_both<subtract>, +[](double a, double b) { return a - b; }, exact::difference),
    elementwise("div", {"a", "b"}, {}, of_both<divide>, +[](double a, double b) { return a / b; }, exact::quotient),
    elementwise("min", {"a", "b"}, {}, of_both<minimum>, +[](double a, double b) { return -larger(-a, -b); },
                +[](Integer a, Integer b) { return std::min(a, b); }),
    elementwise("max", {"a", "b"}, {}, of_both<maximum>, larger, +[](Integer a, Integer b) { return std::max(a, b); }),
    elementwise("leaky_relu", {"x"}, {{"alpha", 0.01F}}, leaky_relu,
                +[](double x, double alpha) { return x < 0 ? alpha * x : x; }),
    elementwise("exp", {"x"}, {}, [](Element& e) { return e.wide(exp, {e[0]}); }, exponential),
    elementwise("sigmoid", {"x"}, {},
                [](Element& e) { return e.wide(divide, {1, e.wide(add, {e.wide(exp, {e.wide(subtract, {0, e[0]})}), 1})}); },
                +[](double x) { return 1 / (1 + exponential(-x)); }),
    elementwise("tanh", {"x"}, {}, [](Element& e) { return e.wide(tanh, {e[0]}); },
                +[](double x) { return static_cast<double>(std::tanh(static_cast<long double>(x))); }),
    elementwise("hard_sigmoid", {"x"}, {{"alpha", 0.2F}, {"beta", 0.5}},
                [](Element& e) { return clamped_line(e, e[1], e[2]); },
                +[](double x, double alpha, double beta) { return std::clamp(alpha * x + beta, 0.0, 1.0); }),
    elementwise("hard_swish", {"x"}, {},
                [](Element& e) { return e(multiply, {e[0], clamped_line(e, 1.0 / 6, 0.5)}); },
                +[](double x) { return std::clamp(1.0 / 6 * x + 0.5, 0.0, 1.0) * x; }),
    elementwise("nonzero", {"x"}, {}, [](Element& e) { return e(select, {e[0], 1, 0}); },
                +[](double x) { return x != 0 ? 1.0 : 0.0; }),
    requantization("relu"),
    requantization("clip"),
    requantization("quantize"),
    requantization("dequantize"),
    batch_norm_definition(),

    on_constants("pow", {"a", "b"}, +[](double a, double b) { return std::pow(a, b); }, exact::power),
    on_constants("fmod", {"a", "b"}, +[](double a, double b) { return std::fmod(a, b); }, exact::remainder),
    on_constants("mod", {"a", "b"}, +[](double a, double b) { return exact::floored(std::fmod(a, b), b); },
                 +[](Integer a, Integer b) { return exact::floored(exact::remainder(a, b), b); }),
    on_constants("neg", {"x"}, +[](double x) { return -x; }, +[](Integer x) { return exact::difference(0, x); }),
    on_constants("abs", {"x"}, +[](double x) { return std::abs(x); },
                 +[](Integer x) { return x < 0 ? exact::difference(0, x) : x; }),
    on_constants("floor", {"x"}, +[](double x) { return std::floor(x); }),
    on_constants("ceil", {"x"}, +[](double x) { return std::ceil(x); }),
    on_constants("sqrt", {"x"}, +[](double x) { return std::sqrt(x); }),
    on_constants("reciprocal", {"x"}, +[](double x) { return 1 / x; }),
    on_constants("not", {"x"}, {}, +[](Integer x) -> Integer { return x == 0 ? 1 : 0; }),
    on_constants("where", {"condition", "a", "b"}, +[](double is_a, double a, double b) { return is_a != 0 ? a : b; },
                 +[](Integer is_a, Integer a, Integer b) { return is_a != 0 ? a : b; }),
    relation<std::equal_to<>>("equal"),
    relation<std::less<>>("less"),
    relation<std::less_equal<>>("less_or_equal"),
    relation<std::greater<>>("greater"),
    relation<std::greater_equal<>>("greater_or_equal"),
    relation<std::logical_and<bool>>("and"),
    relation<std::logical_or<bool>>("or"),

    mean_definition(),
    reduce_max_definition(),
    softmax_definition(),
    layer_norm_definition(),

    {"max_pool", PoolAttributes(), {"x"}},
    {"average_pool", PoolAttributes{.averages = true}, {"x"}},

    {"pad", PadAttributes(), {"x"}},
    {"slice", SliceAttributes(), {"x"}},
    {"transpose", TransposeAttributes(), {"x"}},
    {"concat", ConcatAttributes(), {"x"}},
    {"reshape", ReshapeAttributes(), {"x"}},

    {"cast", CastAttributes(), {"x"}},

    hbc_definition(),
};
// clang-format on

std::string_view name_for(const Attributes& attributes) {
  return dispatch(
      attributes,
      [](const ContractionAttributes& kind) {
        return dispatch(
            kind, [](const ConvAttributes& conv) { return conv.transposed ? "conv_transpose" : "conv"; },
            [](const MatmulAttributes&) { return "matmul"; });
      },
      [](const PoolAttributes& pool) { return pool.averages ? "average_pool" : "max_pool"; },
      [](const ReindexAttributes& kind) {
        return dispatch(
            kind, [](const PadAttributes&) { return "pad"; }, [](const SliceAttributes&) { return "slice"; },
            [](const TransposeAttributes&) { return "transpose"; },
            [](const ConcatAttributes&) { return "concat"; },
            [](const ReshapeAttributes&) { return "reshape"; });
      },
      [](const CastAttributes&) { return "cast"; },
      [](const OneOf<ElementwiseAttributes, ReductionAttributes, FusedAttributes> auto&) -> const char* {
        unreachable("the attributes tell which operator it is");
      });
}

}  // namespace

const std::vector<OpDefinition>& op_table() { return table; }

Meaning meaning_of(std::string_view name) {
  for (const OpDefinition& definition : table) {
    if (definition.name != name) continue;
    Meaning meaning{&definition, definition.kind};
    for (const Parameter& parameter : definition.parameters) {
      meaning.parameters.push_back(parameter.default_value);
    }
    return meaning;
  }
  unreachable("the table has the operator");
}

Meaning meaning_of(const Attributes& attributes) {
  return {meaning_of(name_for(attributes)).definition, attributes};
}

Meaning reduction_over(std::string_view name, std::vector<size_t> axes, bool drops_axes) {
  Meaning meaning = meaning_of(name);
  auto& reduction = meaning.as<ReductionAttributes>();
  reduction.axes = std::move(axes);
  if (drops_axes) reduction.result = ReductionAttributes::Result::drops_axes;
  return meaning;
}

Meaning clamp_to(const ClampRange& range) {
  Meaning meaning = meaning_of(range == ClampRange{.lowest = 0} ? "relu" : "clip");
  meaning.epilogue.clamp = range;
  return meaning;
}

}  // namespace tilesim
