#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "workloads/import/onnx/node.hpp"
#include "workloads/ops/infer.hpp"

namespace tilesim {
namespace {

/// One row here adds an operator to both the ONNX and the YAML importer.
constexpr auto plain_node_table = std::to_array<PlainNode>({
    {"Add", "add"},
    {"Sub", "sub"},
    {"Mul", "mul"},
    {"Div", "div"},
    {"Pow", "pow"},
    {"Neg", "neg"},
    {"Abs", "abs"},
    {"Sign", "sign"},
    {"Equal", "equal"},
    {"Less", "less"},
    {"LessOrEqual", "less_or_equal"},
    {"Greater", "greater"},
    {"GreaterOrEqual", "greater_or_equal"},
    {"And", "and"},
    {"Or", "or"},
    {"Xor", "xor"},
    {"Not", "not"},
    {"IsNaN", "is_nan"},
    {"IsInf", "is_inf"},
    {"Where", "where"},
    {"Floor", "floor"},
    {"Ceil", "ceil"},
    {"Round", "round"},
    {"Sqrt", "sqrt"},
    {"Reciprocal", "reciprocal"},
    {"Exp", "exp"},
    {"Log", "log"},
    {"Sin", "sin"},
    {"Cos", "cos"},
    {"Tan", "tan"},
    {"Asin", "asin"},
    {"Acos", "acos"},
    {"Atan", "atan"},
    {"Sinh", "sinh"},
    {"Cosh", "cosh"},
    {"Tanh", "tanh"},
    {"Asinh", "asinh"},
    {"Acosh", "acosh"},
    {"Atanh", "atanh"},
    {"Erf", "erf"},
    {"LeakyRelu", "leaky_relu"},
    {"PRelu", "prelu"},
    {"ThresholdedRelu", "thresholded_relu"},
    {"Elu", "elu"},
    {"Selu", "selu"},
    {"Celu", "celu"},
    {"Sigmoid", "sigmoid"},
    {"Softplus", "softplus"},
    {"Softsign", "softsign"},
    {"Mish", "mish"},
    {"HardSigmoid", "hard_sigmoid"},
    {"HardSwish", "hard_swish"},
});

void read_plain_node(NodeReader& reader, std::string_view op) {
  const Meaning meaning = with_attributes(reader, meaning_of(op));
  std::vector<ValueId> inputs;
  while (inputs.size() < meaning.definition->operands.size()) inputs.push_back(reader.input(inputs.size()));
  reader.finish(meaning, inputs);
}

void read_variadic(NodeReader& reader, std::string_view op) {
  const std::vector<ValueId> inputs = reader.inputs();
  ValueId so_far = inputs.front();
  if (inputs.size() == 1) return reader.finish(so_far);
  for (size_t index = 1; index + 1 < inputs.size(); ++index) {
    so_far = reader.add_part(std::to_string(index), meaning_of(op), {so_far, inputs[index]});
  }
  reader.finish(meaning_of(op), {so_far, inputs.back()});
}

/// Clips with a max or min operator for each bound. Integers need this, as do bounds known only at run time.
void clip_by_operands(NodeReader& reader) {
  const auto bound = [&](size_t index) {
    if (broadcasts_to(reader.shape_of(index), reader.shape_of(0))) return reader.input(index);
    if (reader.type_of(index).elements() != 1) reader.fail("each bound must be one number");
    return reader.add_part(fmt::format("bound{}", index), ReshapeAttributes(), {reader.input(index)});
  };
  ValueId x = reader.input(0);
  if (!reader.has_input(2)) return reader.finish(meaning_of("max"), {x, bound(1)});
  if (reader.has_input(1)) x = reader.add_part("min", "max", {x, bound(1)});
  reader.finish(meaning_of("min"), {x, bound(2)});
}

void read_clip(NodeReader& reader) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  // Before opset 11 the bounds are attributes, whose defaults are finite.
  const double end = reader.node().opset < 11 ? std::numeric_limits<float>::max() : infinity;
  std::array bounds{reader.number("min", -end), reader.number("max", end)};
  const auto needs_an_operator = [&](size_t index) {
    return reader.has_input(index) && (!reader.type_of(0).format->is_float() ||
                                       !has_constant_data(reader.graph().values[reader.input(index)]));
  };
  if (needs_an_operator(1) || needs_an_operator(2)) return clip_by_operands(reader);
  for (const size_t index : {1, 2}) {
    if (reader.has_input(index)) bounds.at(index - 1) = reader.scalar(index);
  }
  if (!(bounds[0] < infinity && bounds[1] > -infinity)) {
    reader.fail(fmt::format("its bounds are {} and {}", bounds[0], bounds[1]));
  }
  const ClampRange range{std::min(bounds[0], bounds[1]), bounds[1]};
  if (!range.clamps()) return reader.finish(reader.input(0));
  reader.finish(clamp_to(range), {reader.input(0)});
}

void read_batch_norm(NodeReader& reader) {
  // Before opset 14, extra outputs mean that the node normalizes by the batch's own statistics.
  const Names& outputs = reader.node().outputs;
  const bool has_statistics =
      std::any_of(outputs.begin() + 1, outputs.end(), [](const std::string& name) { return !name.empty(); });
  if (reader.integer("training_mode", 0) != 0 || (reader.node().opset < 14 && has_statistics)) {
    reader.fail("the model is in training mode");
  }
  read_plain_node(reader, "batch_norm");
}

void read_swish(NodeReader& reader) {
  const ValueId x = reader.input(0);
  const double alpha = reader.number("alpha", 1);
  if (alpha == 1) return reader.finish(meaning_of("silu"), {x});
  const ValueId scaled =
      reader.add_part("scale", "mul", {x, reader.add_scalar("alpha", *reader.type_of(0).format, alpha)});
  reader.finish(meaning_of("mul"), {x, reader.add_part("gate", "sigmoid", {scaled})});
}

}  // namespace

std::span<const PlainNode> plain_nodes() { return plain_node_table; }

NodeReaders arithmetic_readers() {
  const auto as = [](std::string_view op, auto read) {
    return [=](NodeReader& reader) { read(reader, op); };
  };
  NodeReaders readers{
      {"Sum", as("add", read_variadic)},
      {"Min", as("min", read_variadic)},
      {"Max", as("max", read_variadic)},
      {"Mod",
       [](NodeReader& reader) { read_plain_node(reader, reader.integer("fmod", 0) != 0 ? "fmod" : "mod"); }},
      {"Relu", [](NodeReader& reader) { reader.finish(clamp_to({.lowest = 0}), {reader.input(0)}); }},
      {"Clip", read_clip},
      {"Gelu",
       [](NodeReader& reader) {
         read_plain_node(reader, reader.choice("approximate", {"none", "tanh"}) == 0 ? "gelu" : "gelu_tanh");
       }},
      {"Swish", read_swish},
      {"BatchNormalization", read_batch_norm}};
  for (const auto& [type, op] : plain_node_table) readers[type] = as(op, read_plain_node);
  return readers;
}

}  // namespace tilesim
