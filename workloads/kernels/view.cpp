#include "workloads/kernels/view.hpp"

#include <algorithm>

namespace tilesim {

View dense_view(const Address& address, const Format& format, const Shape& shape) {
  return {&format, shape, dense(address, shape, format.bytes())};
}

View dense_view(const Address& address, const Format& format, const Shape& shape,
                const std::vector<size_t>& order) {
  return dense_view(address, format, permuted(shape, order)).permuted(inverse_order(order));
}

View View::permuted(const std::vector<size_t>& order) const {
  return {format, tilesim::permuted(shape, order), {at.address, tilesim::permuted(at.strides, order)}};
}

View View::sliced(size_t axis, int64_t begin, int64_t count, int64_t step) const {
  View view = *this;
  view.at.address.offset += begin * at.strides[axis];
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

std::vector<size_t> View::memory_order() const {
  std::vector<size_t> order = first_axes(shape.size());
  std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) {
    return std::pair(std::abs(at.strides[a]), shape[a] == 1) >
           std::pair(std::abs(at.strides[b]), shape[b] == 1);
  });
  return order;
}

int64_t entries_of(const LayoutAxis& axis) {
  int64_t entries = 1;
  for (const Span& span : axis.spans) entries = std::max(entries, span.offset / axis.stride + span.count);
  return entries;
}

View local_view(const Layout& layout, const Address& address, const Format& format) {
  View view{&format, {}, {address}};
  for (const LayoutAxis& axis : layout.axes) {
    view.shape.push_back(entries_of(axis));
    view.at.strides.push_back(axis.stride * format.bytes());
  }
  return view;
}

void compact(Layout& layout) { compact(layout, local_view(layout, 0, formats::int8).memory_order()); }

void compact(Layout& layout, const std::vector<size_t>& memory_order) {
  const View packed = dense_view(0, formats::int8, local_view(layout, 0, formats::int8).shape, memory_order);
  for (size_t index = 0; index < layout.axes.size(); ++index) {
    LayoutAxis& axis = layout.axes[index];
    for (Span& span : axis.spans) span.offset = span.offset / axis.stride * packed.at.strides[index];
    axis.stride = packed.at.strides[index];
  }
  layout.elements_per_tile = element_count(packed.shape);
}

}  // namespace tilesim
