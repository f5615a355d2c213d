#include "workloads/drivers/host/emitter.hpp"

#include <algorithm>

namespace tilesim {

HostEmitter::HostEmitter(const Graph& graph, const Operator& op) : VectorEmitter(graph, op, 0) {
  const TensorType& type = graph.type_of(op.result());
  result_ = op.epilogue.cast ? scratch(*op.epilogue.cast->from, type.shape)
                             : dense_view(result_address(), *type.format, type.shape);
}

View HostEmitter::operand(size_t index) const {
  const TensorType& type = graph().type_of(op().operands[index]);
  return dense_view(operand_address(index), type.format->element(), type.shape);
}

View HostEmitter::as_image(const View& view) const {
  if (view.shape.size() == 3) return view.split(2, 1);
  return op().has_channels_last() ? view.permuted(to_channels_first) : view;
}

View HostEmitter::kernel() const {
  return dense_view(operand_address(1), *operand(1).format, graph().kernel_shape(op()));
}

Log2Scale HostEmitter::scale() const {
  Log2Scale scale = scale_argument(graph());
  if (const auto tensor = op().position_of(operand_name::log2_scale)) {
    scale.in_memory = Strided{operand_address(*tensor)};
  }
  return scale;
}

void HostEmitter::pad(View from, const Shape& before, View to, double value) {
  fill(to, value);
  for (size_t axis = 0; axis < before.size(); ++axis) {
    const int64_t first = std::max<int64_t>(before[axis], 0);
    const int64_t count = std::min(from.shape[axis] + before[axis], to.shape[axis]) - first;
    if (count <= 0) return;
    from = from.sliced(axis, first - before[axis], count);
    to = to.sliced(axis, first, count);
  }
  copy(from, to);
}

void HostEmitter::cast(const View& from, const CastAttributes& cast, const Log2Scale& scale) {
  code().run(Cast{from.format, cast.to, element_count(from.shape), from.at.address, result_address(),
                  cast.rounding, cast.overflow, scale});
}

}  // namespace tilesim
