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

void read_cast(NodeReader& reader) {
  reader.finish(add_cast(reader, "", reader.input(0), onnx_type(reader.integer("to", 0))));
}

void read_cast_like(NodeReader& reader) {
  reader.finish(add_cast(reader, "", reader.input(0), reader.element_type_of(1)));
}

}  // namespace

ValueId add_cast(NodeReader& reader, std::string_view suffix, ValueId id, const OnnxType& to) {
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
    const ValueId floats =
        from.is_float() ? id : add_cast(reader, "float", id, onnx_type_of(formats::float32));
    return reader.add_part(suffix, CastAttributes{to.format},
                           {reader.add_part("nonzero", "nonzero", {floats})}, to);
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

NodeReaders cast_readers() { return {{"Cast", read_cast}, {"CastLike", read_cast_like}}; }

}  // namespace tilesim
