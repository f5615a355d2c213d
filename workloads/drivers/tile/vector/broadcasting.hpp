// Relates the axes of a layout to those along which an operator's tensors are broadcast.
#pragma once

#include "workloads/graph/graph.hpp"
#include "workloads/kernels/layout.hpp"

namespace tilesim {

struct Alignment {
  std::vector<std::vector<bool>>
      lacks;  ///< lacks[axis][tensor] is set if the tensor is broadcast along the layout's axis.

  /// Returns the layout that gives each tile the elements of the tensor that its shard needs.
  Layout needed(Layout layout, size_t tensor) const;
};

/// Holds a shape, with neighbouring axes merged where each of some tensors is broadcast along both or
/// neither.
class Broadcasting {
 public:
  Broadcasting(const Shape& shape, const std::vector<Shape>& tensors);

  /// Splits the layout's axes until each tensor is broadcast along all or none of each, if its shards allow
  /// that. The layout becomes one for a result, whose padding holds anything.
  std::optional<Alignment> align(Layout& layout) const;

 private:
  Shape shape_{1};
  std::vector<std::vector<bool>> lacks_;
};

/// Returns aligned_shape() of each input.
std::vector<Shape> aligned_shapes(const Graph& graph, const Operator& op);

}  // namespace tilesim
