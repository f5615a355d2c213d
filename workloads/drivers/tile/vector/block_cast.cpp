#include "workloads/drivers/tile/vector/boxes.hpp"
#include "workloads/drivers/tile/vector/strategy.hpp"

namespace tilesim {
namespace {

/// As [any, length, inner], where no block reaches past the middle axis.
Shape in_blocks(int64_t elements, const BlockLayout& blocks) {
  const int64_t length = blocks.length % mx_block_size == 0 ? mx_block_size : blocks.length;
  return {elements / length / blocks.inner, length, blocks.inner};
}

/// Each tile gathers whole blocks, and casts them.
Method method_for(const CastAttributes& cast, const Shape& shape, const std::vector<size_t>& order,
                  int64_t tiles) {
  Shape shares = even_shares(collapsed(shape, {1}), order, tiles);
  shares[1] = shape[1];
  const Placement placement = grid(shape, order, shares);
  return {placement, [=](ShareWriter& writer) {
            const View source = writer.fetch(0, placement);
            writer.code().run(Cast{source.format,
                                   cast.to,
                                   placement.elements_per_tile,
                                   source.at.address,
                                   writer.result(placement).at.address,
                                   cast.rounding,
                                   cast.overflow,
                                   {},
                                   {shape[1], placement.axes[1].stride}},
                              tiles_of(placement));
          }};
}

}  // namespace

std::vector<Method> block_cast_methods(const PlanRequest& request) {
  const auto& cast = std::get<CastAttributes>(request.op.attributes);
  const TensorType& type = request.graph.type_of(request.op.result);
  const Shape shape = in_blocks(type.elements(), cast.blocks);
  std::vector<Method> methods;
  for (const int64_t tiles : tile_counts_for(type, request.arch.tiles.count)) {
    methods.push_back(method_for(cast, shape, {0, 2, 1}, tiles));
    if (shape[2] > 1) methods.push_back(method_for(cast, shape, {0, 1, 2}, tiles));
  }
  return methods;
}

}  // namespace tilesim
