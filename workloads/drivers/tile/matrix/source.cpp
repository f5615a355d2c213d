#include "workloads/drivers/tile/matrix/source.hpp"

#include <algorithm>

namespace tilesim {
namespace {

Layout distribute_constant(const MatrixOperand& operand, const AxisOrder& order, int64_t tiles) {
  Shape shape;
  for (const Axis axis : operand.view) shape.push_back(operand.extents[axis]);
  return distribute(shape, positions_in(operand.view, order), tiles);
}

}  // namespace

/// Matches each of the operand's axes with the layout axis that one step along it falls in.
void summarise(Source& source) {
  const MatrixOperand& operand = source.operand;
  auto held = source.layout.axes.rbegin();
  int64_t held_step = 1;
  int64_t step = 1;
  for (auto axis = operand.view.rbegin(); axis != operand.view.rend(); step *= operand.extents[*axis++]) {
    if (operand.extents[*axis] == 1) continue;
    while (held_step * held->extent <= step) held_step *= (held++)->extent;
    int64_t longest = 1;
    for (const Span& span : held->spans) longest = std::max(longest, span.count);
    const int64_t entries_per_step = step / held_step;
    source.spans[*axis] = std::clamp<int64_t>(longest / entries_per_step, 1, operand.extents[*axis]);
    source.strides[*axis] = held->stride * entries_per_step;
    if (held->spans.size() > 1) {
      source.tile_strides[*axis] = std::abs(held->spans[1].tile - held->spans[0].tile) *
                                   std::max<int64_t>(entries_per_step / longest, 1);
    }
  }
  source.order = operand.view;
  std::stable_sort(source.order.begin(), source.order.end(), [&](Axis a, Axis b) {
    return std::pair(source.spans[a] == 1, source.strides[a]) >
           std::pair(source.spans[b] == 1, source.strides[b]);
  });
  source.tiles = std::ssize(tiles_of(source.layout));
}

void place(const PlanRequest& request, Source& source) {
  const MatrixOperand& operand = source.operand;
  const std::optional<Layout>& placed = request.layouts[operand.input];
  source.chain = request.chains[operand.input];
  source.layout =
      placed ? *placed
             : distribute_constant(operand, source.buffer_order,
                                   tiles_for_constant({source.chain.front(), {product_of(operand.extents)}},
                                                      request.arch.tiles.count));
  source.comes_by_dma =
      request.overlap != Overlap::none && (source.layout.in_dram || request.fetches_from_tiles);
  summarise(source);
}

PerAxis<Granule> granules_of(const BlockShape& block, bool is_weights) {
  const auto granule = [](int64_t indices) { return indices > 0 ? Granule{1, indices} : Granule{0, 1}; };
  PerAxis<Granule> granules;
  granules.items.fill(granule(std::min<int64_t>(block.rows, 1)));
  if (is_weights && block.length == 0) granules[Axis::row] = granules[Axis::column] = granule(0);
  granules[is_weights ? Axis::out : Axis::column] = granule(block.rows);
  granules[Axis::in] = granule(block.length);
  return granules;
}

}  // namespace tilesim
