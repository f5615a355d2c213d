#include "workloads/drivers/host/view.hpp"

#include <algorithm>

namespace tilesim {

View dense_view(int64_t address, const Format& format, const Shape& shape) {
  return {&format, shape, dense(address, shape, format.bytes())};
}

View View::permuted(const std::vector<size_t>& order) const {
  return {format, tilesim::permuted(shape, order), {at.address, tilesim::permuted(at.strides, order)}};
}

View View::sliced(size_t axis, int64_t begin, int64_t count, int64_t step) const {
  View view = *this;
  view.at.address += begin * at.strides[axis];
  view.at.strides[axis] *= step;
  view.shape[axis] = count;
  return view;
}

View View::split(size_t axis, int64_t outer) const {
  View view = *this;
  view.shape[axis] /= outer;
  view.at.strides.insert(view.at.strides.begin() + axis, at.strides[axis] * view.shape[axis]);
  view.shape.insert(view.shape.begin() + axis, outer);
  return view;
}

std::optional<View> View::merged(size_t axis, size_t count) const {
  int64_t elements = 1;
  int64_t stride = format->bytes();
  for (size_t inner = axis + count; inner-- > axis;) {
    if (elements == 1 && shape[inner] > 1) stride = at.strides[inner];
    if (shape[inner] > 1 && at.strides[inner] != elements * stride) return std::nullopt;
    elements *= shape[inner];
  }
  View view = *this;
  for (Shape* list : {&view.shape, &view.at.strides}) {
    list->erase(list->begin() + axis + 1, list->begin() + axis + count);
  }
  view.shape[axis] = elements;
  view.at.strides[axis] = stride;
  return view;
}

View View::with_taps(size_t axis, int64_t count, int64_t step) const {
  return {format,
          concatenated(shape, {count}),
          {at.address, concatenated(at.strides, {at.strides[axis] * step})}};
}

View View::broadcast(const Shape& wider) const {
  Shape strides = at.strides;
  for (size_t axis = 0; axis < shape.size(); ++axis) strides[axis] *= shape[axis] > 1 ? 1 : 0;
  return {format, wider, {at.address, concatenated(Shape(wider.size() - shape.size()), strides)}};
}

View HostWriter::operand(size_t index) const {
  const TensorType& type = graph_.type_of(op_.operands()[index]);
  return dense_view(bindings_.operands[index], *type.format, type.shape);
}

View HostWriter::result() const {
  return dense_view(bindings_.result, *graph_.type_of(op_.result).format, graph_.type_of(op_.result).shape);
}

Log2Scale HostWriter::scale() const {
  Log2Scale scale{.immediate = bindings_.literal_scale, .checked = bindings_.check_scale};
  if (op_.scale_tensor) scale.in_memory = Strided{bindings_.operands.back()};
  return scale;
}

View HostWriter::scratch(const Format& format, const Shape& shape) {
  return dense_view(code_.take("buffer", element_count(shape), format).at.address, format, shape);
}

void HostWriter::copy(const View& from, const View& to) {
  code_.run(Copy{from.format->bytes(), from.shape, from.at, to.at});
}

void HostWriter::fill(const View& view, double value) {
  if (value == 0) return code_.run(Fill{view.format->bytes(), view.shape, view.at});
  Formula constant;
  constant.apply(Function::convert, *view.format, {Formula::number(value)});
  map(constant, view);
}

View HostWriter::fold(Function function, const View& from, size_t terms, const Format& format) {
  const auto boundary = from.shape.end() - static_cast<int64_t>(terms);
  View result = scratch(format, {from.shape.begin(), boundary});
  code_.run(Fold{function, false, result.shape, {boundary, from.shape.end()}, from.typed(), result.typed()});
  return result;
}

void HostWriter::pad(View from, const Shape& before, View to, double value) {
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

}  // namespace tilesim
