#include "workloads/ops/gather.hpp"

#include <fmt/format.h>

#include <limits>

#include "workloads/ops/infer.hpp"

namespace tilesim {
namespace {

Shape axes_between(const Shape& shape, size_t begin, size_t end) {
  return {shape.begin() + begin, shape.begin() + end};
}

/// Returns the shape of the picks, or nothing if the indices do not suit the table.
std::optional<Shape> picks_shape(const GatherAttributes& gather, const Shape& table, const Shape& indices) {
  const size_t axis = gather.axis;
  switch (gather.form) {
    case GatherAttributes::Form::entries:
      return indices;
    case GatherAttributes::Form::elements:
      if (indices.size() != table.size() || collapsed(indices, {axis}) != collapsed(table, {axis})) break;
      return Shape{indices[axis]};
    case GatherAttributes::Form::coordinates:
      if (indices.size() <= axis || indices.back() < 1 || axis + indices.back() > table.size() ||
          axes_between(indices, 0, axis) != axes_between(table, 0, axis)) {
        break;
      }
      return axes_between(indices, axis, indices.size() - 1);
  }
  return std::nullopt;
}

}  // namespace

GatherSizes gather_sizes(const Graph& graph, const Operator& op) {
  using enum GatherAttributes::Form;
  const auto& gather = op.as<GatherAttributes>();
  const Value& table = graph.values[op.operands[0]];
  const Value& indices = graph.values[op.operands[1]];
  if (indices.type.format->is_float()) op.refuse("the indices must be integers, and " + describe(indices));
  const Shape& shape = table.type.shape;
  const std::optional<Shape> picks = picks_shape(gather, shape, indices.type.shape);
  if (!picks) {
    op.refuse(
        fmt::format("the indices do not suit the table; {} and {}", describe(table), describe(indices)));
  }
  const size_t end = gather.axis + (gather.form == coordinates ? indices.type.shape.back() : 1);
  const Shape before = axes_between(shape, 0, gather.axis);
  const Shape after = axes_between(shape, end, shape.size());
  GatherSizes sizes{.extents = axes_between(shape, gather.axis, end),
                    .picks = element_count(*picks),
                    .inner = element_count(after),
                    .is_per_element = gather.form == elements,
                    .result_shape = concatenated(concatenated(before, *picks), after)};
  (gather.form == entries ? sizes.outer : sizes.batch) = element_count(before);
  if (sizes.entries() > std::numeric_limits<int32_t>::max() || (sizes.entries() == 0 && sizes.picks > 0)) {
    op.refuse("the table must have from 1 to 2^31 - 1 entries, and " + describe(table));
  }
  return sizes;
}

Expression entry_expression(const GatherSizes& sizes, const Format& format) {
  using enum Function;
  const Format& wide = format.bits > 32 ? format : formats::int32;
  Expression e;
  ScalarOperand entry = e.apply(index, wide, {e.read(0), sizes.extents[0]});
  for (size_t axis = 1; axis < sizes.extents.size(); ++axis) {
    const ScalarOperand own = e.apply(index, wide, {e.read(axis), sizes.extents[axis]});
    entry =
        e.apply(add, formats::int32, {e.apply(multiply, formats::int32, {entry, sizes.extents[axis]}), own});
  }
  return e;
}

}  // namespace tilesim
