#pragma once

#include "workloads/drivers/common/emitter.hpp"
#include "workloads/ops/gather.hpp"

namespace tilesim {

/// Checks a gather's indices, whose last axis has the coordinates, and returns the int32 numbers of their
/// entries, without that axis. If a `finish` is given, it is applied to each number and `operand`.
inline View entry_numbers(VectorEmitter& emitter, const GatherSizes& sizes, const View& indices,
                          std::optional<Function> finish = {}, int64_t operand = 0) {
  const Shape shape(indices.shape.begin(), indices.shape.end() - 1);
  std::vector<View> coordinates;
  for (int64_t index = 0; index < sizes.coordinates(); ++index) {
    coordinates.push_back(indices.sliced(shape.size(), index, 1).permuted(first_axes(shape.size())));
  }
  Expression e = entry_expression(sizes, *indices.format);
  if (finish) e.apply(*finish, formats::int32, {{ScalarOperand::Kind::op, e.ops.size() - 1}, operand});
  View numbers = emitter.scratch(formats::int32, shape);
  emitter.map(e, coordinates, numbers);
  return numbers;
}

}  // namespace tilesim
