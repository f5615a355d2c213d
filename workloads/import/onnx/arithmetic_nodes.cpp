#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include "workloads/import/onnx/folding.hpp"
#include "workloads/import/onnx/node.hpp"
#include "workloads/import/onnx/types.hpp"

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

void read_curve(NodeReader& reader, const CurveAttributes& curve) { reader.finish(curve, {reader.input(0)}); }

/// A bound that only the run gives takes an operator of its own.
void read_clip(NodeReader& reader) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  std::array bounds{reader.number("min", -infinity), reader.number("max", infinity)};
  const auto comes_late = [&](size_t index) {
    return reader.has_input(index) && !is_known(reader.graph().values[reader.input(index)]);
  };
  if (!reader.type_of(0).format->is_float() || comes_late(1) || comes_late(2)) {
    ValueId x = reader.input(0);
    if (reader.has_input(1) && !reader.has_input(2)) {
      return reader.finish(ArithmeticAttributes{Arithmetic::maximum}, {x, reader.input(1)});
    }
    if (reader.has_input(1)) {
      x = reader.add_part("min", ArithmeticAttributes{Arithmetic::maximum}, {x, reader.input(1)});
    }
    if (reader.has_input(2)) {
      return reader.finish(ArithmeticAttributes{Arithmetic::minimum}, {x, reader.input(2)});
    }
  }
  for (const size_t index : {1, 2}) {
    if (!reader.has_input(index)) continue;
    if (reader.type_of(index).elements() != 1) reader.fail("each bound must be one number");
    bounds.at(index - 1) = values_of(reader.values(index)).front();
  }
  if (!(bounds[0] < infinity && bounds[1] > -infinity)) {
    reader.fail(fmt::format("its bounds are {} and {}", bounds[0], bounds[1]));
  }
  const Activation range{std::min(bounds[0], bounds[1]), bounds[1]};
  if (!range.clamps()) return reader.finish(reader.input(0));
  reader.finish(RecodeAttributes(), {reader.input(0)}, range);
}

void read_batch_norm(NodeReader& reader) {
  if (reader.integer("training_mode", 0) != 0) reader.fail("the model is in training mode");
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
  const size_t rank = reader.shape_of(0).size();
  std::vector<size_t> axes = reader.axes(reader.integers("axes", 1).value_or(Shape()), rank);
  if (axes.empty() && reader.integer("noop_with_empty_axes", 0) != 0) return reader.finish(reader.input(0));
  std::sort(axes.begin(), axes.end());
  reader.finish(ReductionAttributes{axes.empty() ? first_axes(rank) : axes,
                                    reader.integer("keepdims", 1) != 0, averages},
                {reader.input(0)});
}

template <bool averages>
void read_global_pool(NodeReader& reader) {
  if (reader.shape_of(0).size() < 3) {
    reader.fail("the input must have a batch, channels and at least one more axis");
  }
  reader.finish(ReductionAttributes{axes_from(2, reader.shape_of(0).size()), true, averages},
                {reader.input(0)});
}

CastAttributes cast_to(const NodeReader& reader, const Format& to) {
  const bool saturates = to.is_narrow() && reader.integer("saturate", 1) != 0;
  return {&to, to.is_float() ? Rounding::nearest_even : Rounding::toward_zero,
          saturates ? Overflow::saturate : Overflow::nonfinite};
}

void convert_to(NodeReader& reader, const Format& to) {
  if (reader.type_of(0).format == &to) return reader.finish(reader.input(0));
  reader.finish(cast_to(reader, to), {reader.input(0)});
}

void read_cast(NodeReader& reader) {
  const OnnxType to = onnx_type(reader.integer("to", 0));
  if (to.name == "bool" && is_known(reader.graph().values[reader.input(0)])) {
    return reader.finish(combined({&reader.values(0)}, to.format, [](std::span<const double> x) {
                           return x[0] != 0 ? 1 : 0;
                         }).value());
  }
  if (to.format == nullptr || to.is_unsigned()) {
    reader.fail(fmt::format("a cast to {} is not supported", to.name));
  }
  convert_to(reader, *to.format);
}

/// A scale or a zero point: one number, or one for each index along the node's axis.
ValueId along_axis(NodeReader& reader, size_t input, const Format& format) {
  if (reader.integer("block_size", 0) != 0) reader.fail("scales for blocks are not supported");
  const ValueId id =
      reader.type_of(input).format == &format
          ? reader.input(input)
          : reader.add_part(fmt::format("cast{}", input), cast_to(reader, format), {reader.input(input)});
  if (reader.type_of(input).elements() == 1) return id;
  Shape shape(reader.shape_of(0).size(), 1);
  shape[reader.axis(reader.integer("axis", 1), shape.size())] = reader.type_of(input).elements();
  return reader.add_part(fmt::format("reshape{}", input), ReshapeAttributes{shape}, {id});
}

void read_quantize(NodeReader& reader) {
  const Format* to =
      reader.has_input(2) ? reader.type_of(2).format : onnx_type(reader.integer("output_dtype", 0)).format;
  if (to == nullptr || !to->is_narrow()) reader.fail("only quantization to FP8 is supported");
  const ValueId scale = along_axis(reader, 1, *reader.type_of(0).format);
  reader.finish(cast_to(reader, *to), {reader.add_part("scale", ArithmeticAttributes{Arithmetic::divide},
                                                       {reader.input(0), scale})});
}

/// The zero point of FP8 is always zero.
void read_dequantize(NodeReader& reader) {
  const Format* named = onnx_type(reader.integer("output_dtype", 0)).format;
  const Format& to = named != nullptr ? *named : *reader.type_of(1).format;
  ValueId x = reader.add_part("cast", cast_to(reader, to), {reader.input(0)});
  if (reader.has_input(2) && !reader.type_of(0).format->is_float()) {
    x = reader.add_part("centre", ArithmeticAttributes{Arithmetic::subtract}, {x, along_axis(reader, 2, to)});
  }
  reader.finish(ArithmeticAttributes{Arithmetic::multiply}, {x, along_axis(reader, 1, to)});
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
       [](NodeReader& reader) { reader.finish(RecodeAttributes(), {reader.input(0)}, {.lowest = 0}); }},
      {"Clip", read_clip},
      {"LeakyRelu",
       [](NodeReader& reader) {
         read_curve(reader, {Curve::leaky_relu, reader.number("alpha", 0.01F)});
       }},
      {"Sigmoid", [](NodeReader& reader) { read_curve(reader, {Curve::sigmoid}); }},
      {"Tanh", [](NodeReader& reader) { read_curve(reader, {Curve::tanh}); }},
      {"HardSigmoid",
       [](NodeReader& reader) {
         read_curve(reader, {Curve::hard_sigmoid, reader.number("alpha", 0.2F), reader.number("beta", 0.5)});
       }},
      {"HardSwish",
       [](NodeReader& reader) {
         read_curve(reader, {Curve::hard_swish, 1.0 / 6, 0.5});
       }},
      {"BatchNormalization", read_batch_norm},
      {"Softmax", read_softmax},
      {"ReduceMean", read_reduction<true>},
      {"ReduceMax", read_reduction<false>},
      {"GlobalAveragePool", read_global_pool<true>},
      {"GlobalMaxPool", read_global_pool<false>},
      {"Cast", read_cast},
      {"CastLike", [](NodeReader& reader) { convert_to(reader, *reader.type_of(1).format); }},
      {"QuantizeLinear", read_quantize},
      {"DequantizeLinear", read_dequantize}};
  return readers;
}

}  // namespace tilesim
