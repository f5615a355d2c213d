// Defines the activation functions, and the operators that only clamp or requantize.
#include "workloads/ops/elementwise/rows.hpp"
#include "workloads/ops/quantization.hpp"

namespace tilesim {
namespace {

using enum Function;

/// A requantization keeps the real value. Only its epilogue, which may clamp or quantize, changes anything.
OpDefinition requantization(std::string_view name) {
  OpDefinition definition = elementwise(
      name, {"x"}, {}, requantized, +[](double x) { return x; });
  definition.linearity = Linearity::identity;
  return definition;
}

ScalarOperand clamped_line(Element& e, const ScalarOperand& slope, const ScalarOperand& offset) {
  return e(minimum, {e(maximum, {e(add, {e(multiply, {e[0], slope}), offset}), 0}), 1});
}

ScalarOperand leaky_relu(Element& e) {
  const ScalarOperand sloped = e(multiply, {e[0], e[1]});
  return e(select, {e(less, {e[0], 0}), sloped, e[0]});
}

double leaky(double x, double alpha) { return x < 0 ? alpha * x : x; }

/// Returns x where it is not negative, and alpha (exp(exponent) - 1) elsewhere.
ScalarOperand exponential_unit(Element& e, const ScalarOperand& exponent) {
  return e.wide(select, {e.wide(less, {e[0], 0}), e.wide(multiply, {e.wide(expm1, {exponent}), e[1]}), e[0]});
}

double elu(double x, double alpha) { return x < 0 ? alpha * portable::expm1(x) : x; }

ScalarOperand soft_plus(Element& e) {
  const ScalarOperand rest = e.wide(log1p, {e.wide(exp, {e.wide(multiply, {e.wide(abs, {e[0]}), -1})})});
  return e.wide(add, {e.wide(maximum, {e[0], 0}), rest});
}

double softplus(double x) { return x > 40 ? x : portable::log1p(portable::exp(x)); }

/// The usual exponent of 3/4 takes two square roots, which are far faster than a power.
ScalarOperand response_normalized(Element& e) {
  enum : size_t { x, mean_square, alpha, beta, bias };
  const ScalarOperand base = e.wide(add, {e.wide(multiply, {e[mean_square], e[alpha]}), e[bias]});
  if (e.op.parameter("beta") != 0.75) return e.wide(divide, {e[x], e.wide(pow, {base, e[beta]})});
  const ScalarOperand root = e.wide(square_root, {base});
  return e.wide(divide, {e[x], e.wide(multiply, {root, e.wide(square_root, {root})})});
}

}  // namespace

// clang-format off
std::vector<OpDefinition> activation_definitions() {
  return {
      requantization("relu"),
      requantization("clip"),
      requantization("quantize"),
      requantization("dequantize"),
      elementwise("leaky_relu", {"x"}, {{"alpha", 0.01F}}, leaky_relu, leaky),
      elementwise("prelu", {"x", "slope"}, {}, leaky_relu, leaky),
      elementwise("thresholded_relu", {"x"}, {{"alpha", 1}},
                  [](Element& e) { return e(select, {e.wide(less, {e[1], e[0]}), e[0], 0}); },
                  +[](double x, double alpha) { return x > alpha ? x : 0; }),
      elementwise("elu", {"x"}, {{"alpha", 1}}, [](Element& e) { return exponential_unit(e, e[0]); }, elu),
      elementwise("selu", {"x"}, {{"alpha", 1.67326319F}, {"gamma", 1.05070102F}},
                  [](Element& e) { return e.wide(multiply, {exponential_unit(e, e[0]), e[2]}); },
                  +[](double x, double alpha, double gamma) { return gamma * elu(x, alpha); }),
      elementwise("celu", {"x"}, {{"alpha", 1}}, [](Element& e) { return exponential_unit(e, e.wide(divide, {e[0], e[1]})); },
                  +[](double x, double alpha) { return x < 0 ? alpha * portable::expm1(x / alpha) : x; }),
      elementwise("sigmoid", {"x"}, {}, of_one<sigmoid>, +[](double x) { return 1 / (1 + portable::exp(-x)); }),
      elementwise("silu", {"x"}, {}, of_one<silu>, portable::silu),
      elementwise("gelu", {"x"}, {}, of_one<gelu>, portable::gelu),
      elementwise("gelu_tanh", {"x"}, {}, of_one<gelu_tanh>, portable::gelu_tanh),
      elementwise("softplus", {"x"}, {}, soft_plus, softplus),
      elementwise("softsign", {"x"}, {}, [](Element& e) { return e.wide(divide, {e[0], e.wide(add, {e.wide(abs, {e[0]}), 1})}); },
                  +[](double x) { return x / (1 + std::abs(x)); }),
      elementwise("mish", {"x"}, {}, [](Element& e) { return e.wide(multiply, {e[0], e.wide(tanh, {soft_plus(e)})}); },
                  +[](double x) { return x * portable::tanh(softplus(x)); }),
      elementwise("hard_sigmoid", {"x"}, {{"alpha", 0.2F}, {"beta", 0.5}},
                  [](Element& e) { return clamped_line(e, e[1], e[2]); },
                  +[](double x, double alpha, double beta) { return std::clamp(alpha * x + beta, 0.0, 1.0); }),
      elementwise("hard_swish", {"x"}, {},
                  [](Element& e) { return e(multiply, {e[0], clamped_line(e, 1.0 / 6, 0.5)}); },
                  +[](double x) { return std::clamp(1.0 / 6 * x + 0.5, 0.0, 1.0) * x; }),
      elementwise("lrn", {"x", "mean_square"}, {{"alpha", 1e-4F}, {"beta", 0.75}, {"bias", 1}}, response_normalized,
                  +[](double x, double mean_square, double alpha, double beta, double bias) {
                    return x / portable::pow(bias + alpha * mean_square, beta);
                  })};
}
// clang-format on

}  // namespace tilesim
