#include "workloads/drivers/common/emitter.hpp"

#include <cmath>
#include <utility>

namespace tilesim {

View VectorEmitter::scratch(const Format& format, const Shape& shape) {
  return dense_view(code_.take("buffer", element_count(shape), format).at.address, format, shape);
}

View VectorEmitter::scratch(const Format& format, const Shape& shape, const View& like) {
  return dense_view(scratch(format, shape).at.address, format, shape, like.memory_order());
}

void VectorEmitter::copy(const View& from, const View& to) {
  if (element_count(from.shape) > 0) {
    code_.run(Copy{from.format->bytes(), from.shape, from.at, to.at}, tiles_);
  }
}

void VectorEmitter::fill(const View& view, double value) {
  if (value == 0 && !std::signbit(value)) {
    const View ordered = view.permuted(view.memory_order());
    return code_.run(Fill{view.format->bytes(), ordered.shape, ordered.at}, tiles_);
  }
  Expression constant;
  constant.apply(Function::convert, *view.format, {value});
  map(constant, {}, view);
}

void VectorEmitter::map(const Expression& expression, const std::vector<View>& tensors, const View& to) {
  // The vector unit runs along the last axis.
  const std::vector<size_t> order = to.memory_order();
  std::vector<Typed> sources;
  sources.reserve(tensors.size());
  for (const View& tensor : tensors) sources.push_back(tensor.permuted(order).typed());
  code_.run(map_of(expression, sources, to.permuted(order).typed(), permuted(to.shape, order)), tiles_);
}

void VectorEmitter::reduce(Function function, const View& from, const View& to) {
  run(reduction_of(function, from, to, first_axes(from.shape.size())));
}

void VectorEmitter::scan(Function function, const View& from, const View& to, size_t axis) {
  std::vector<size_t> order = to.memory_order();
  std::erase(order, axis);
  const Shape points = permuted(to.shape, order);
  order.push_back(axis);
  run(Reduce{
      function, true, points, {to.shape[axis]}, from.permuted(order).typed(), to.permuted(order).typed()});
}

void VectorEmitter::look_up(const View& table, size_t axis, const View& keys, const View& to) {
  Typed entries = table.typed();
  entries.at.strides.insert(entries.at.strides.begin(), std::exchange(entries.at.strides[axis], 0));
  run(Lookup{false, table.shape[axis], to.shape, keys.broadcast(to.shape).typed(), entries, to.at});
}

Reduce VectorEmitter::reduction_of(Function function, const View& from, const View& to,
                                   const std::vector<size_t>& order) {
  std::vector<size_t> points;
  std::vector<size_t> terms;
  for (const size_t axis : to.memory_order()) {
    if (to.shape[axis] > 1) points.push_back(axis);
  }
  for (const size_t axis : order) {
    if (axis >= to.shape.size() || to.shape[axis] < from.shape[axis]) terms.push_back(axis);
  }
  Typed source = from.permuted(points).typed();
  source.at.strides = concatenated(source.at.strides, permuted(from.at.strides, terms));
  return {function,
          false,
          permuted(to.shape, points),
          permuted(from.shape, terms),
          source,
          to.permuted(points).typed()};
}

}  // namespace tilesim
