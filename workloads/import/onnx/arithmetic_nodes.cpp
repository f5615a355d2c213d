#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "workloads/import/onnx/node.hpp"
#include "workloads/ops/infer.hpp"

namespace tilesim {
namespace {

/// One row here adds an operator to both the ONNX and the YAML importer.
constexpr std::array plain_node_table{
    PlainNode{"Add", "add"},
    PlainNode{"Sub", "sub"},
    PlainNode{"Mul", "mul"},
    PlainNode{"Div", "div"},
    PlainNode{"LeakyRelu", "leaky_relu"},
    PlainNode{"Exp", "exp"},
    PlainNode{"Sigmoid", "sigmoid"},
    PlainNode{"Tanh", "tanh"},
    PlainNode{"HardSigmoid", "hard_sigmoid"},
    PlainNode{"HardSwish", "hard_swish"},
    PlainNode{"LayerNormalization", "layer_norm"},
};

std::vector<size_t> axes_from(size_t first, size_t rank) {
  std::vector<size_t> axes = first_axes(rank);
  std::erase_if(axes, [&](size_t axis) { return axis < first; });
  return axes;
}

void read_plain_node(NodeReader& reader, std::string_view op) {
  Meaning meaning = meaning_of(op);
  const OpDefinition& definition = *meaning.definition;
  for (const auto& [name, otherwise] : definition.parameters) {
    meaning.set_parameter(name, reader.number(name, otherwise));
  }
  if (meaning.is<ReductionAttributes>()) {
    const size_t rank = reader.shape_of(0).size();
    meaning.as<ReductionAttributes>().axes = axes_from(reader.axis(reader.integer("axis", -1), rank), rank);
  }
  std::vector<ValueId> inputs;
  for (size_t index = 0; index < definition.operands.size(); ++index) {
    const bool is_optional = index + definition.optional_operands >= definition.operands.size();
    if (is_optional && !reader.has_input(index)) break;
    inputs.push_back(reader.input(index));
  }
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
  if (reader.has_input(1)) x = reader.add_part("min", meaning_of("max"), {x, bound(1)});
  reader.finish(meaning_of("min"), {x, bound(2)});
}

void read_clip(NodeReader& reader) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  // Before opset 11 the bounds are attributes, whose defaults are finite.
  const double end = reader.node().opset < 11 ? std::numeric_limits<float>::max() : infinity;
  std::array bounds{reader.number("min", -end), reader.number("max", end)};
  const auto needs_an_operator = [&](size_t index) {
    return reader.has_input(index) &&
           (!reader.type_of(0).format->is_float() || !is_known(reader.graph().values[reader.input(index)]));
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

/// Before opset 13, Softmax covers all the axes from the given one on.
void read_softmax(NodeReader& reader) {
  const size_t rank = reader.shape_of(0).size();
  const bool flattens = reader.node().opset < 13;
  const size_t axis = reader.axis(reader.integer("axis", flattens ? 1 : -1), rank);
  reader.finish(reduction_over("softmax", axes_from(axis, flattens ? rank : axis + 1)), {reader.input(0)});
}

void read_reduction(NodeReader& reader, std::string_view op) {
  const std::optional<std::vector<size_t>> axes = reader.reduced_axes();
  if (!axes) return reader.finish(reader.input(0));
  reader.finish(reduction_over(op, *axes, reader.integer("keepdims", 1) == 0), {reader.input(0)});
}

void read_global_pool(NodeReader& reader, std::string_view op) {
  const size_t rank = reader.shape_of(0).size();
  if (rank < 3) reader.fail("the input must have a batch, channels and at least one more axis");
  reader.finish(reduction_over(op, axes_from(2, rank)), {reader.input(0)});
}

NodeReaders make_arithmetic_readers() {
  const auto as = [](std::string_view op, auto read) {
    return [=](NodeReader& reader) { read(reader, op); };
  };
  NodeReaders readers{
      {"Sum", as("add", read_variadic)},
      {"Min", as("min", read_variadic)},
      {"Max", as("max", read_variadic)},
      {"Relu", [](NodeReader& reader) { reader.finish(clamp_to({.lowest = 0}), {reader.input(0)}); }},
      {"Clip", read_clip},
      {"BatchNormalization", read_batch_norm},
      {"Softmax", read_softmax},
      {"ReduceMean", as("mean", read_reduction)},
      {"ReduceMax", as("reduce_max", read_reduction)},
      {"GlobalAveragePool", as("mean", read_global_pool)},
      {"GlobalMaxPool", as("reduce_max", read_global_pool)}};
  for (const auto& [type, op] : plain_node_table) readers[type] = as(op, read_plain_node);
  return readers;
}

}  // namespace

std::span<const PlainNode> plain_nodes() { return plain_node_table; }

const NodeReaders& arithmetic_readers() {
  static const NodeReaders readers = make_arithmetic_readers();
  return readers;
}

}  // namespace tilesim
