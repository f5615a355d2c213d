#include "workloads/drivers/tile/vector/broadcasting.hpp"

#include "workloads/drivers/tile/vector/boxes.hpp"
#include "workloads/ops/infer.hpp"

namespace tilesim {

Layout Alignment::needed(Layout layout, size_t tensor) const {
  bool is_broadcast = false;
  for (size_t axis = 0; axis < lacks.size(); ++axis) {
    if (!lacks[axis][tensor]) continue;
    layout.axes[axis] = copies_along(layout.axes[axis]);
    is_broadcast = true;
  }
  if (is_broadcast) compact(layout);
  return layout;
}

Broadcasting::Broadcasting(const Shape& shape, const std::vector<Shape>& tensors)
    : lacks_{std::vector<bool>(tensors.size())} {
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    std::vector<bool> lacks;
    lacks.reserve(tensors.size());
    for (const Shape& tensor : tensors) lacks.push_back(tensor[axis] == 1);
    if (lacks != lacks_.back()) {
      shape_.push_back(1);
      lacks_.push_back(lacks);
    }
    shape_.back() *= shape[axis];
  }
}

std::optional<Alignment> Broadcasting::align(Layout& layout) const {
  layout = split_along(std::move(layout), shape_);
  layout.zero_padded = false;
  const std::optional<std::vector<size_t>> owners = owning_axes(layout, shape_);
  if (!owners) return std::nullopt;
  Alignment alignment;
  for (size_t axis = 0; axis < owners->size(); ++axis) {
    alignment.lacks.push_back(lacks_[layout.axes[axis].extent > 1 ? (*owners)[axis] : 0]);
  }
  return alignment;
}

std::vector<Shape> aligned_shapes(const Graph& graph, const Operator& op) {
  std::vector<Shape> shapes;
  while (shapes.size() < op.inputs().size()) shapes.push_back(aligned_shape(graph, op, shapes.size()));
  return shapes;
}

}  // namespace tilesim
