#include <fmt/format.h>

#include <algorithm>

#include "workloads/import/onnx/node.hpp"

namespace tilesim {
namespace {

using Kind = OnnxType::Kind;

bool holds_integers_of(const OnnxType& wide, const OnnxType& narrow) {
  return !narrow.is_float() && wide.lowest() <= narrow.lowest() && wide.highest() >= narrow.highest();
}

CastAttributes cast_attributes(const NodeReader& reader, const Format& from, const Format& to) {
  if (!to.is_float()) {
    return {&to, Rounding::toward_zero,
            !from.is_float() && from.bits > to.bits ? Overflow::wrap : Overflow::nonfinite};
  }
  if (!to.is_narrow() || reader.integer("saturate", 1) == 0) return {&to};
  return {&to, Rounding::nearest_even,
          to.specials == Specials::nan_at_sign ? Overflow::clamp : Overflow::saturate};
}

/// Adds a cast, named by `suffix` as in add_part(). Returns `id` itself if the cast would change nothing.
ValueId cast(NodeReader& reader, std::string_view suffix, ValueId id, const OnnxType& to) {
  if (to.format == nullptr || to.kind == Kind::power_of_two) {
    reader.fail(fmt::format("a cast to {} is not supported", to.name));
  }
  const OnnxType from = reader.element_type(id);
  const CastAttributes attributes = cast_attributes(reader, *from.format, *to.format);
  const bool clips_infinity = attributes.overflow == Overflow::saturate && to.format->has_infinity();
  if ((from == to && !clips_infinity) || (from.kind == Kind::power_of_two && from.format == to.format)) {
    return id;
  }
  const Value& value = reader.graph().values[id];
  if (has_constant_data(value) || !value.absence.empty()) {
    return reader.add_part(suffix, attributes, {id}, to);
  }
  if (to.kind == Kind::boolean) {
    const ValueId floats = from.is_float() ? id : cast(reader, "float", id, onnx_type_of(formats::float32));
    return reader.add_part(suffix, CastAttributes{to.format},
                           {reader.add_part("nonzero", meaning_of("nonzero"), {floats})}, to);
  }
  if (to.is_widened() && !holds_integers_of(to, from)) {
    const std::optional<ValueId> constant = reader.as_constant(id);
    if (!constant) {
      reader.fail(fmt::format("a cast from {} to {} is supported only on constants", from.name, to.name));
    }
    return reader.add_part(suffix, attributes, {*constant}, to);
  }
  if (from.format != to.format || clips_infinity) return reader.add_part(suffix, attributes, {id}, to);
  return reader.add_part(suffix, ReshapeAttributes{value.type.shape}, {id}, to);
}

/// Casts and reshapes a scale or a zero point, which is one number or one per index of the node's axis.
ValueId along_axis(NodeReader& reader, size_t input, const OnnxType& type) {
  if (reader.integer("block_size", 0) != 0) reader.fail("scales for blocks are not supported");
  const ValueId id = cast(reader, fmt::format("cast{}", input), reader.input(input), type);
  const Shape x = reader.shape_of(0);
  const TensorType own = reader.type_of(input);
  if (own.elements() == 1 && own.shape.size() <= x.size()) return id;
  Shape shape(x.size(), 1);
  if (own.elements() != 1) {
    const size_t axis = reader.axis(reader.integer("axis", 1), x.size());
    if (own.elements() != x[axis]) {
      reader.fail(
          fmt::format("'{}' has shape {}; expected one number, or one for each index along axis {} of {}",
                      reader.node().inputs[input], to_string(own.shape), axis, to_string(x)));
    }
    shape[axis] = x[axis];
  }
  return reader.add_part(fmt::format("reshape{}", input), ReshapeAttributes{shape}, {id});
}

/// A float format's zero point is nearly always zero, and then needs no operator.
bool has_zero_point(const NodeReader& reader) {
  if (!reader.has_input(2)) return false;
  const Value& point = reader.graph().values[reader.input(2)];
  if (!point.type.format->is_float() || !point.data) return true;
  const std::vector<double> values = values_of(*point.data);
  return std::any_of(values.begin(), values.end(), [](double value) { return value != 0; });
}

OnnxType named_type(const NodeReader& reader, std::string_view key, const OnnxType& otherwise) {
  const int64_t number = reader.integer(key, 0);
  return number != 0 ? onnx_type(number) : otherwise;
}

/// The division is done in the scale's type, unless `precision` names another.
void read_quantize(NodeReader& reader) {
  const OnnxType to =
      reader.has_input(2) ? reader.element_type(reader.input(2)) : named_type(reader, "output_dtype", {});
  if (to.format == nullptr || !to.format->is_narrow()) {
    reader.fail("only quantization to FP8, FP6 and FP4 is supported");
  }
  const OnnxType precision = named_type(reader, "precision", onnx_type_of(*reader.type_of(1).format));
  if (precision.format == nullptr || !precision.is_float()) {
    reader.fail(fmt::format("a division in {} is not supported", precision.name));
  }
  const ValueId scale = along_axis(reader, 1, precision);
  ValueId x =
      reader.add_part("scale", meaning_of("div"), {cast(reader, "cast", reader.input(0), precision), scale});
  if (has_zero_point(reader)) {
    x = reader.add_part("offset", meaning_of("add"), {x, along_axis(reader, 2, precision)});
  }
  reader.finish(cast(reader, "", x, to));
}

/// The result must be rounded only once, so the arithmetic is done in float32 unless the result's own type
/// holds both operands exactly.
void read_dequantize(NodeReader& reader) {
  const OnnxType from = reader.element_type(reader.input(0));
  const Format& scale = *reader.type_of(1).format;
  const OnnxType to = named_type(reader, "output_dtype", onnx_type_of(scale));
  if (to.format == nullptr || !to.is_float()) {
    reader.fail(fmt::format("a result of {} is not supported", to.name));
  }
  const bool holds_x = from.is_float() ? holds_exactly(*to.format, *from.format) && !has_zero_point(reader)
                                       : from.bits <= to.format->fraction_bits + 1;
  const bool is_wide_enough = to.bits >= 32 || (holds_x && holds_exactly(*to.format, scale));
  const OnnxType wide = is_wide_enough ? to : onnx_type_of(formats::float32);
  ValueId x = cast(reader, "cast", reader.input(0), wide);
  if (has_zero_point(reader)) {
    x = reader.add_part("centre", meaning_of("sub"), {x, along_axis(reader, 2, wide)});
  }
  x = reader.add_part(is_wide_enough ? "" : "product", meaning_of("mul"), {x, along_axis(reader, 1, wide)});
  reader.finish(cast(reader, "", x, to));
}

void read_cast(NodeReader& reader) {
  reader.finish(cast(reader, "", reader.input(0), onnx_type(reader.integer("to", 0))));
}

void read_cast_like(NodeReader& reader) {
  reader.finish(cast(reader, "", reader.input(0), reader.element_type(reader.input(1))));
}

}  // namespace

NodeReaders cast_readers() {
  return {{"Cast", read_cast},
          {"CastLike", read_cast_like},
          {"QuantizeLinear", read_quantize},
          {"DequantizeLinear", read_dequantize}};
}

}  // namespace tilesim
