#include "workloads/graph/value_data.hpp"
#include "workloads/ops/element.hpp"

namespace tilesim {
namespace {

using enum Function;

/// A batch norm with constant parameters simplifies to one factor and one offset for each channel.
const OpDefinition& precomputed_batch_norm() {
  static const OpDefinition definition{
      .name = "batch_norm",
      .kind = ElementwiseAttributes{.per_channel = true},
      .operands = {"x", "factor", "offset"},
      .body = one_map([](Element& e) {
        return e(add, {e(multiply, {e[0], e[1]}), e[2]});
      }),
      .on_floats = +[](double x, double factor, double offset) { return x * factor + offset; },
      .typing = Typing::mixed,
      .linearity = Linearity::factor_and_offset};
  return definition;
}

void precompute_batch_norm(Graph& graph, Operator& op, uint64_t seed) {
  const auto values = [&](std::string_view name) {
    return ideal_values(graph.values[op.operand(name)], seed);
  };
  std::vector<double> factors = values("scale");
  std::vector<double> offsets = values("bias");
  const std::vector<double> means = values("mean");
  const std::vector<double> variances = values("variance");
  for (size_t channel = 0; channel < factors.size(); ++channel) {
    factors[channel] /= std::sqrt(variances[channel] + op.parameter("epsilon"));
    offsets[channel] -= means[channel] * factors[channel];
  }
  const Format* format = graph.type_of(op.result()).format;
  if (format->is_narrow()) format = &formats::float16;
  op.definition = &precomputed_batch_norm();
  op.parameters.clear();
  op.operand_names = op.definition->operands;
  op.operands = {op.operands.front(), add_vector(graph, op, ".factor", *format, factors),
                 add_vector(graph, op, ".offset", *format, offsets)};
}

ScalarOperand normalized_element(Element& e) {
  enum : size_t { x, gain, bias, mean, variance, epsilon };
  const ScalarOperand input = e[x];
  const ScalarOperand deviation = e.wide(square_root, {e.wide(add, {e[variance], e[epsilon]})});
  const ScalarOperand normalized = e.wide(divide, {e.wide(subtract, {input, e[mean]}), deviation});
  return e.wide(add, {e.wide(multiply, {normalized, e[gain]}), e[bias]});
}

}  // namespace

OpDefinition batch_norm_definition() {
  return {
      .name = "batch_norm",
      .kind = ElementwiseAttributes{.per_channel = true},
      .operands = {"x", "scale", "bias", "mean", "variance"},
      .parameters = {{"epsilon", 1e-5F}},
      .body = one_map(normalized_element),
      .on_floats = +[](double x, double gain, double bias, double mean, double variance,
                       double epsilon) { return (x - mean) / std::sqrt(variance + epsilon) * gain + bias; },
      .typing = Typing::mixed,
      .has_weights = true,
      .precompute = precompute_batch_norm};
}

}  // namespace tilesim
