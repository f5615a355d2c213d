#include "workloads/drivers/vector/elementwise.hpp"
#include <algorithm>
#include "workloads/drivers/shares/boxes.hpp"
#include "workloads/drivers/shares/method.hpp"
#include "workloads/graph/vector_shapes.hpp"

namespace tilesim {
namespace {

/// The result's shape with neighbouring axes joined where every input treats them alike.
struct Broadcasting {
  Shape shape;
  std::vector<std::vector<bool>> lacks;  ///< For each axis and input.
};

Broadcasting broadcasting_of(const PlanRequest& request) {
  const Shape& shape = request.graph.type_of(request.op.result).shape;
  const size_t inputs = request.op.inputs.size();
  Broadcasting joined{{1}, {std::vector<bool>(inputs)}};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    std::vector<bool> lacks;
    for (size_t input = 0; input < inputs; ++input) {
      lacks.push_back(aligned_shape(request.graph, request.op, input)[axis] == 1);
    }
    if (lacks != joined.lacks.back()) {
      joined.shape.push_back(1);
      joined.lacks.push_back(lacks);
    }
    joined.shape.back() *= shape[axis];
  }
  return joined;
}

/// What each tile needs of an input for its share of the result.
Placement needed(const Placement& result, const std::vector<size_t>& owners, const Broadcasting& broadcasting,
                 size_t input) {
  Placement placement = result;
  bool is_broadcast = false;
  for (size_t axis = 0; axis < owners.size(); ++axis) {
    if (result.axes[axis].extent == 1 || !broadcasting.lacks[owners[axis]][input]) continue;
    placement.axes[axis] = copies_along(result.axes[axis]);
    is_broadcast = true;
  }
  if (is_broadcast) compact(placement);
  return placement;
}

/// Entries that hold no element are computed too, so that all tiles share one instruction.
void add_method(Placement result, const Broadcasting& broadcasting, std::vector<Method>& methods) {
  result.zero_padded = false;
  const std::optional<std::vector<size_t>> owners = owning_axes(result, broadcasting.shape);
  if (!owners || std::any_of(methods.begin(), methods.end(),
                             [&](const Method& method) { return method.result == result; })) {
    return;
  }
  std::vector<Placement> wanted;
  for (size_t input = 0; input < broadcasting.lacks.front().size(); ++input) {
    wanted.push_back(needed(result, *owners, broadcasting, input));
  }
  methods.push_back({result, [result, wanted](ShareWriter& writer) {
                       const View y = writer.result(result);
                       std::vector<View> operands;
                       for (const Placement& placement : wanted) {
                         operands.push_back(writer.fetch(operands.size(), placement).broadcast(y.shape));
                       }
                       writer.use_tiles(tiles_of(result));
                       write_elementwise(writer, operands, y);
                     }});
}

}  // namespace

std::vector<Method> elementwise_methods(const PlanRequest& request) {
  const TensorType& type = request.graph.type_of(request.op.result);
  const Broadcasting broadcasting = broadcasting_of(request);
  std::vector<Method> methods;
  std::vector<size_t> order = first_axes(type.shape.size());
  for (size_t input = 0; input < request.op.inputs.size(); ++input) {
    if (request.graph.type_of(request.op.inputs[input]).elements() != type.elements()) continue;
    const Placement& held = request.placements[input].value();
    if (methods.empty()) order = memory_order(held, type.shape);
    add_method(held, broadcasting, methods);
  }
  for (const int64_t tiles : tile_counts_for(type, request.arch.tiles.count)) {
    add_method(spread(type.shape, order, tiles), broadcasting, methods);
  }
  return methods;
}

}  // namespace tilesim
