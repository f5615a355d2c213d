// Defines the elementwise operators that take integers as well as floats.
#include <functional>

#include "workloads/graph/value_data.hpp"
#include "workloads/ops/elementwise/rows.hpp"
#include "workloads/ops/exact_arithmetic.hpp"
#include "workloads/ops/quantization.hpp"

namespace tilesim {
namespace {

using enum Function;
using Integer = int64_t;

OpDefinition on_numbers(std::string_view name, Words operands, ScalarOperand (*expression)(Element&),
                        ScalarFunction<double> on_floats, ScalarFunction<Integer> on_integers,
                        Integers integers = Integers::computed) {
  OpDefinition definition =
      folding(elementwise(name, std::move(operands), {}, expression, std::move(on_floats)));
  definition.on_integers = std::move(on_integers);
  definition.integers = integers;
  return definition;
}

OpDefinition linear(Linearity linearity, OpDefinition definition) {
  definition.linearity = linearity;
  return definition;
}

OpDefinition typed(Typing typing, OpDefinition definition) {
  definition.typing = typing;
  definition.integers = Integers::kept;
  return definition;
}

template <class Relation>
OpDefinition relation(std::string_view name, ScalarOperand (*expression)(Element&)) {
  constexpr auto holds = []<class Number>(Number a, Number b) -> Number { return Relation()(a, b) ? 1 : 0; };
  return typed(Typing::relation,
               on_numbers(name, {"a", "b"}, expression, static_cast<double (*)(double, double)>(holds),
                          static_cast<Integer (*)(Integer, Integer)>(holds)));
}

struct ExclusiveOr {
  bool operator()(bool a, bool b) const { return a != b; }
};

template <Function function>
ScalarOperand of_both(Element& e) {
  return e(function, {e[0], e[1]});
}

/// This is not the opposite of `less`, because neither holds for a NaN.
ScalarOperand at_most(Element& e, const ScalarOperand& a, const ScalarOperand& b) {
  return e.truth(e(maximum, {e(less, {a, b}), e(equal, {a, b})}));
}

ScalarOperand sign_of(Element& e) {
  return e(select, {e(less, {0, e[0]}), 1, e(select, {e(less, {e[0], 0}), -1, e[0]})});
}

ScalarOperand floored_remainder(Element& e) {
  const ScalarOperand rest = e(remainder, {e[0], e[1]});
  const ScalarOperand has_its_sign = e(equal, {e(less, {rest, 0}), e(less, {e[1], 0})});
  return e(select, {rest, e(select, {has_its_sign, rest, e(add, {rest, e[1]})}), 0});
}

/// An exponent is not narrowed to the format of its base. A power of an integer is cut toward zero.
ScalarOperand power_of_operands(Element& e) {
  const Format& exponent = *e.graph.type_of(e.op.operands[1]).format;
  if (e.format().is_float()) {
    return e.apply(pow, &exponent == &e.format() ? exponent : wide_format(e.format()), {e[0], e[1]});
  }
  const ScalarOperand power = e.apply(pow, formats::float64, {e[0], e[1]});
  return e(convert,
           {e.apply(subtract, formats::float64, {power, e.apply(remainder, formats::float64, {power, 1})})});
}

ScalarOperand power_by_products(Element& e) {
  const double exponent = e.op.parameter("exponent");
  ScalarOperand power = std::abs(exponent) < 1 ? e.wide(square_root, {e[0]}) : e[0];
  for (int factors = 1; factors < std::abs(exponent); ++factors) power = e.wide(multiply, {power, e[0]});
  return exponent < 0 ? e.wide(divide, {1, power}) : power;
}

/// The general power is a hundred times slower than a few products, or a square root.
void precompute_power(Graph& graph, Operator& op, uint64_t seed) {
  static const OpDefinition by_products =
      elementwise("pow", {"a"}, {{"exponent"}}, power_by_products, portable::pow);
  const std::optional<double> exponent = scalar_constant(graph.values[op.operands[1]], seed);
  constexpr std::array simple{0.5, 1.0, 2.0, 3.0, 4.0};
  if (!exponent || std::count(simple.begin(), simple.end(), std::abs(*exponent)) == 0 ||
      !graph.type_of(op.result()).format->is_float() ||
      graph.type_of(op.result()) != graph.type_of(op.operands[0])) {
    return;
  }
  op.definition = &by_products;
  op.parameters = {*exponent};
  op.remove_operand("b");
}

OpDefinition power_definition() {
  OpDefinition definition = on_numbers("pow", {"a", "b"}, power_of_operands, portable::pow, exact::power);
  definition.typing = Typing::mixed;
  definition.precompute = precompute_power;
  return definition;
}

ScalarOperand is_infinite(Element& e) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const auto is_detected = [&](double end, std::string_view key) {
    return e.op.parameter(key) != 0 ? e(equal, {e[0], end}) : 0;
  };
  return e.truth(
      e(maximum, {is_detected(-infinity, "detect_negative"), is_detected(infinity, "detect_positive")}));
}

OpDefinition infinity_test_definition() {
  OpDefinition definition = elementwise(
      "is_inf", {"x"}, {{"detect_negative", 1}, {"detect_positive", 1}}, is_infinite,
      +[](double x, double negative, double positive) {
        return std::isinf(x) && (x < 0 ? negative : positive) != 0 ? 1.0 : 0.0;
      });
  definition.typing = Typing::relation;
  return definition;
}

}  // namespace

// clang-format off
std::vector<OpDefinition> arithmetic_definitions() {
  return {
      linear(Linearity::sum, on_numbers("add", {"a", "b"},
             [](Element& e) { return e.op.epilogue.quantization ? quantized_sum(e) : of_both<add>(e); },
             +[](double a, double b) { return a + b; }, exact::sum)),
      linear(Linearity::product, on_numbers("mul", {"a", "b"},
             [](Element& e) { return e.op.epilogue.quantization ? quantized_product(e) : of_both<multiply>(e); },
             +[](double a, double b) { return a * b; }, exact::product)),
      on_numbers("sub", {"a", "b"}, of_both<subtract>, +[](double a, double b) { return a - b; }, exact::difference),
      on_numbers("div", {"a", "b"}, of_both<divide>, +[](double a, double b) { return a / b; }, exact::quotient),
      on_numbers("min", {"a", "b"}, of_both<minimum>, smaller, +[](Integer a, Integer b) { return std::min(a, b); },
                 Integers::kept),
      on_numbers("max", {"a", "b"}, of_both<maximum>, larger, +[](Integer a, Integer b) { return std::max(a, b); },
                 Integers::kept),
      power_definition(),
      on_numbers("fmod", {"a", "b"}, of_both<remainder>, +[](double a, double b) { return std::fmod(a, b); },
                 exact::remainder, Integers::kept),
      on_numbers("mod", {"a", "b"}, floored_remainder, +[](double a, double b) { return exact::floored(std::fmod(a, b), b); },
                 +[](Integer a, Integer b) { return exact::floored(exact::remainder(a, b), b); }, Integers::kept),
      on_numbers("neg", {"x"}, [](Element& e) { return e(multiply, {e[0], -1}); }, +[](double x) { return -x; },
                 +[](Integer x) { return exact::difference(0, x); }),
      on_numbers("abs", {"x"}, of_one<abs>, +[](double x) { return std::abs(x); },
                 +[](Integer x) { return x < 0 ? exact::difference(0, x) : x; }),
      on_numbers("sign", {"x"}, sign_of, +[](double x) { return x == 0 || std::isnan(x) ? x : std::copysign(1.0, x); },
                 +[](Integer x) { return std::clamp<Integer>(x, -1, 1); }, Integers::kept)};
}

std::vector<OpDefinition> logic_definitions() {
  return {
      relation<std::equal_to<>>("equal", [](Element& e) { return e.truth(of_both<equal>(e)); }),
      relation<std::less<>>("less", [](Element& e) { return e.truth(of_both<less>(e)); }),
      relation<std::less_equal<>>("less_or_equal", [](Element& e) { return at_most(e, e[0], e[1]); }),
      relation<std::greater<>>("greater", [](Element& e) { return e.truth(e(less, {e[1], e[0]})); }),
      relation<std::greater_equal<>>("greater_or_equal", [](Element& e) { return at_most(e, e[1], e[0]); }),
      relation<std::logical_and<bool>>("and", [](Element& e) { return e.truth(e(select, {e[0], e[1], 0})); }),
      relation<std::logical_or<bool>>("or", [](Element& e) { return e.truth(e(select, {e[0], 1, e[1]})); }),
      relation<ExclusiveOr>("xor", [](Element& e) { return e.truth(e(equal, {e.truth(e[0]), e.truth(e[1])}), false); }),
      typed(Typing::relation, on_numbers("not", {"x"}, [](Element& e) { return e.truth(e[0], false); },
            +[](double x) { return x == 0 ? 1.0 : 0.0; }, +[](Integer x) -> Integer { return x == 0 ? 1 : 0; })),
      typed(Typing::relation, on_numbers("is_nan", {"x"}, [](Element& e) { return e.truth(e(equal, {e[0], e[0]}), false); },
            +[](double x) { return std::isnan(x) ? 1.0 : 0.0; }, +[](Integer) -> Integer { return 0; })),
      infinity_test_definition(),
      typed(Typing::selection, on_numbers("where", {"condition", "a", "b"}, [](Element& e) { return e(select, {e[0], e[1], e[2]}); },
            +[](double is_a, double a, double b) { return is_a != 0 ? a : b; },
            +[](Integer is_a, Integer a, Integer b) { return is_a != 0 ? a : b; })),
      elementwise("nonzero", {"x"}, {}, [](Element& e) { return e(select, {e[0], 1, 0}); },
                  +[](double x) { return x != 0 ? 1.0 : 0.0; })};
}
// clang-format on

}  // namespace tilesim
