// Defines the mathematical functions of floats. Those that the vector unit lacks are built from its own, in
// at least float32, and in forms that neither cancel nor overflow early.
#include <numbers>

#include "workloads/ops/elementwise/rows.hpp"

namespace tilesim {
namespace {

using enum Function;

OpDefinition unary(std::string_view name, ScalarOperand (*expression)(Element&),
                   double (*on_floats)(double)) {
  return elementwise(name, {"x"}, {}, expression, on_floats);
}

OpDefinition of_angles(OpDefinition definition) {
  definition.reads = Reads::angles;
  return folding(std::move(definition));
}

ScalarOperand with_sign_of_x(Element& e, const ScalarOperand& magnitude) {
  return e.wide(select, {e.wide(less, {e[0], 0}), e.wide(multiply, {magnitude, -1}), magnitude});
}

ScalarOperand arc_sine(Element& e) {
  const ScalarOperand square = e.wide(multiply, {e.wide(subtract, {1, e[0]}), e.wide(add, {1, e[0]})});
  return e.wide(atan, {e.wide(divide, {e[0], e.wide(square_root, {square})})});
}

ScalarOperand arc_cosine(Element& e) {
  const ScalarOperand ratio = e.wide(divide, {e.wide(subtract, {1, e[0]}), e.wide(add, {1, e[0]})});
  return e.wide(multiply, {e.wide(atan, {e.wide(square_root, {ratio})}), 2});
}

/// Returns cosh(x), from exp(|x| / 2).
ScalarOperand hyperbolic_cosine(Element& e) {
  const ScalarOperand root = e.wide(exp, {e.wide(multiply, {e.wide(abs, {e[0]}), 0.5})});
  const ScalarOperand half = e.wide(multiply, {e.wide(multiply, {root, 0.5}), root});
  return e.wide(add, {half, e.wide(divide, {0.25, half})});
}

/// asinh(a) is log(1 + a + a^2 / (1 + sqrt(1 + a^2))), which for a large a is log(2a).
ScalarOperand area_sine(Element& e) {
  const ScalarOperand a = e.wide(abs, {e[0]});
  const ScalarOperand square = e.wide(multiply, {a, a});
  const ScalarOperand divisor = e.wide(add, {e.wide(square_root, {e.wide(add, {square, 1})}), 1});
  const ScalarOperand small = e.wide(log1p, {e.wide(add, {a, e.wide(divide, {square, divisor})})});
  const ScalarOperand large = e.wide(add, {e.wide(log, {a}), std::numbers::ln2});
  return with_sign_of_x(e, e.wide(select, {e.wide(less, {a, 0x1p30}), small, large}));
}

ScalarOperand area_cosine(Element& e) {
  const ScalarOperand excess = e.wide(subtract, {e[0], 1});
  const ScalarOperand root =
      e.wide(multiply, {e.wide(square_root, {excess}), e.wide(square_root, {e.wide(add, {e[0], 1})})});
  const ScalarOperand large = e.wide(add, {e.wide(log, {e[0]}), std::numbers::ln2});
  return e.wide(select, {e.wide(less, {e[0], 0x1p30}), e.wide(log1p, {e.wide(add, {excess, root})}), large});
}

ScalarOperand area_tangent(Element& e) {
  const ScalarOperand both =
      e.wide(subtract, {e.wide(log1p, {e[0]}), e.wide(log1p, {e.wide(multiply, {e[0], -1})})});
  return e.wide(multiply, {both, 0.5});
}

/// The weights are apart, so that the result at either end is exact.
ScalarOperand interpolated(Element& e) {
  return e.wide(add, {e.wide(multiply, {e[0], e.wide(subtract, {1, e[2]})}), e.wide(multiply, {e[1], e[2]})});
}

}  // namespace

// clang-format off
std::vector<OpDefinition> function_definitions() {
  return {
      folding(unary("floor", of_one<floor>, [](double x) { return std::floor(x); })),
      folding(unary("ceil", of_one<ceil>, [](double x) { return std::ceil(x); })),
      folding(unary("round", of_one<round_even>, [](double x) { return std::nearbyint(x); })),
      folding(unary("sqrt", of_one<square_root>, [](double x) { return std::sqrt(x); })),
      folding(unary("reciprocal", [](Element& e) { return e.once(divide, {1, e[0]}); }, [](double x) { return 1 / x; })),
      folding(unary("exp", of_one<exp>, portable::exp)),
      folding(unary("log", of_one<log>, portable::log)),
      of_angles(unary("sin", of_one<sin>, portable::sin)),
      of_angles(unary("cos", of_one<cos>, portable::cos)),
      folding(unary("atan", of_one<atan>, portable::atan)),
      folding(unary("erf", of_one<erf>, portable::erf)),
      unary("tanh", of_one<tanh>, portable::tanh),
      unary("tan", [](Element& e) { return e.wide(divide, {e.wide(sin, {e[0]}), e.wide(cos, {e[0]})}); },
            [](double x) { return std::tan(x); }),
      unary("asin", arc_sine, [](double x) { return std::asin(x); }),
      unary("acos", arc_cosine, [](double x) { return std::acos(x); }),
      unary("sinh", [](Element& e) { return e.wide(multiply, {hyperbolic_cosine(e), e.wide(tanh, {e[0]})}); },
            [](double x) { return std::sinh(x); }),
      unary("cosh", hyperbolic_cosine, [](double x) { return std::cosh(x); }),
      unary("asinh", area_sine, [](double x) { return std::asinh(x); }),
      unary("acosh", area_cosine, [](double x) { return std::acosh(x); }),
      unary("atanh", area_tangent, [](double x) { return std::atanh(x); }),
      elementwise("lerp", {"a", "b", "weight"}, {}, interpolated,
                  +[](double a, double b, double weight) { return a * (1 - weight) + b * weight; })};
}
// clang-format on

}  // namespace tilesim
