#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "workloads/graph/shapes.hpp"
#include "workloads/import/onnx/node.hpp"

namespace tilesim {
namespace {

template <Arithmetic function>
void read_binary(NodeReader& reader) {
  reader.finish(ArithmeticAttributes{function}, {reader.input(0), reader.input(1)});
}

template <Arithmetic function>
void read_variadic(NodeReader& reader) {
  const std::vector<ValueId> inputs = reader.inputs();
  ValueId so_far = inputs.front();
  if (inputs.size() == 1) return reader.finish(so_far);
  for (size_t index = 1; index + 1 < inputs.size(); ++index) {
    so_far = reader.add_part(std::to_string(index), ArithmeticAttributes{function}, {so_far, inputs[index]});
  }
  reader.finish(ArithmeticAttributes{function}, {so_far, inputs.back()});
}

void read_activation_function(NodeReader& reader, const ActivationAttributes& curve) {
  reader.finish(curve, {reader.input(0)});
}

/// With an operator for each bound, as integers and bounds that only the run gives need.
void clip_by_operands(NodeReader& reader) {
  const auto bound = [&](size_t index) {
    if (broadcasts_to(reader.shape_of(index), reader.shape_of(0))) return reader.input(index);
    if (reader.type_of(index).elements() != 1) reader.fail("each bound must be one number");
    return reader.add_part(fmt::format("bound{}", index), ReshapeAttributes(), {reader.input(index)});
  };
  ValueId x = reader.input(0);
  if (!reader.has_input(2)) return reader.finish(ArithmeticAttributes{Arithmetic::maximum}, {x, bound(1)});
  if (reader.has_input(1)) {
    x = reader.add_part("min", ArithmeticAttributes{Arithmetic::maximum}, {x, bound(1)});
  }
  reader.finish(ArithmeticAttributes{Arithmetic::minimum}, {x, bound(2)});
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
  reader.finish(RequantizeAttributes(), {reader.input(0)}, range);
}

void read_batch_norm(NodeReader& reader) {
  // Before opset 14, having further outputs is what makes it normalize by the batch's own statistics.
  const Names& outputs = reader.node().outputs;
  const bool has_statistics =
      std::any_of(outputs.begin() + 1, outputs.end(), [](const std::string& name) { return !name.empty(); });
  if (reader.integer("training_mode", 0) != 0 || (reader.node().opset < 14 && has_statistics)) {
    reader.fail("the model is in training mode");
  }
  reader.finish(BatchNormAttributes{reader.number("epsilon", 1e-5F)},
                {reader.input(0), reader.input(1), reader.input(2), reader.input(3), reader.input(4)});
}

std::vector<size_t> axes_from(size_t first, size_t rank) {
  std::vector<size_t> axes = first_axes(rank);
  std::erase_if(axes, [&](size_t axis) { return axis < first; });
  return axes;
}

/// Before opset 13 it took all the axes from the given one on.
void read_softmax(NodeReader& reader) {
  const size_t rank = reader.shape_of(0).size();
  const bool flattens = reader.node().opset < 13;
  const size_t axis = reader.axis(reader.integer("axis", flattens ? 1 : -1), rank);
  reader.finish(SoftmaxAttributes{1, axes_from(axis, flattens ? rank : axis + 1)}, {reader.input(0)});
}

template <bool averages>
void read_reduction(NodeReader& reader) {
  const std::optional<std::vector<size_t>> axes = reader.reduced_axes();
  if (!axes) return reader.finish(reader.input(0));
  reader.finish(ReductionAttributes{*axes, reader.integer("keepdims", 1) != 0, averages}, {reader.input(0)});
}

template <bool averages>
void read_global_pool(NodeReader& reader) {
  if (reader.shape_of(0).size() < 3) {
    reader.fail("the input must have a batch, channels and at least one more axis");
  }
  const ReductionAttributes reduction{axes_from(2, reader.shape_of(0).size()), true, averages};
  reader.finish(reduction, {reader.input(0)});
}

}  // namespace

const NodeReaders& arithmetic_readers() {
  using enum Arithmetic;
  static const NodeReaders readers{
      {"Add", read_binary<add>},
      {"Sub", read_binary<subtract>},
      {"Mul", read_binary<multiply>},
      {"Div", read_binary<divide>},
      {"Sum", read_variadic<add>},
      {"Min", read_variadic<minimum>},
      {"Max", read_variadic<maximum>},
      {"Relu",
       [](NodeReader& reader) { reader.finish(RequantizeAttributes(), {reader.input(0)}, {.lowest = 0}); }},
      {"Clip", read_clip},
      {"LeakyRelu",
       [](NodeReader& reader) {
         read_activation_function(reader, {Activation::leaky_relu, reader.number("alpha", 0.01F)});
       }},
      {"Sigmoid", [](NodeReader& reader) { read_activation_function(reader, {Activation::sigmoid}); }},
      {"Tanh", [](NodeReader& reader) { read_activation_function(reader, {Activation::tanh}); }},
      {"HardSigmoid",
       [](NodeReader& reader) {
         read_activation_function(
             reader, {Activation::hard_sigmoid, reader.number("alpha", 0.2F), reader.number("beta", 0.5)});
       }},
      {"HardSwish",
       [](NodeReader& reader) {
         read_activation_function(reader, {Activation::hard_swish, 1.0 / 6, 0.5});
       }},
      {"BatchNormalization", read_batch_norm},
      {"Softmax", read_softmax},
      {"ReduceMean", read_reduction<true>},
      {"ReduceMax", read_reduction<false>},
      {"GlobalAveragePool", read_global_pool<true>},
      {"GlobalMaxPool", read_global_pool<false>}};
  return readers;
}

}  // namespace tilesim
