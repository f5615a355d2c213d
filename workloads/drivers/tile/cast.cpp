#include "workloads/drivers/tile/cast.hpp"

#include "workloads/drivers/tile/vector/boxes.hpp"
#include "workloads/drivers/tile/vector/strategy.hpp"
#include "workloads/kernels/redistribute.hpp"

namespace tilesim {
namespace {

/// Returns the tensor's shape as [outer, length, inner], such that each block stays within the middle axis.
Shape in_blocks(int64_t elements, const BlockLayout& blocks) {
  const int64_t length = blocks.length % mx_block_size == 0 ? mx_block_size : blocks.length;
  return {elements / length / blocks.inner, length, blocks.inner};
}

/// Each tile gathers whole blocks, and casts them.
Strategy strategy_for(const CastAttributes& cast, const Shape& shape, const std::vector<size_t>& order,
                      int64_t tiles) {
  Shape shards = even_shards(collapsed(shape, {1}), order, tiles);
  shards[1] = shape[1];
  const Layout layout = grid(shape, order, shards);
  return {layout, [=](TileEmitter& emitter) {
            const View source = emitter.fetch(0, layout);
            emitter.code().run(Cast{source.format,
                                    cast.to,
                                    layout.elements_per_tile,
                                    source.at.address,
                                    emitter.result(layout).at.address,
                                    cast.rounding,
                                    cast.overflow,
                                    {},
                                    {shape[1], layout.axes[1].stride}},
                               tiles_of(layout));
          }};
}

std::vector<Strategy> block_cast_strategies(const PlanRequest& request) {
  const auto& cast = request.op.as<CastAttributes>();
  const TensorType& type = request.graph.type_of(request.op.result());
  const Shape shape = in_blocks(type.elements(), cast.blocks);
  std::vector<Strategy> strategies;
  for (const int64_t tiles : tile_counts_for(type, request.arch.tiles.count)) {
    strategies.push_back(strategy_for(cast, shape, {0, 2, 1}, tiles));
    if (shape[2] > 1) strategies.push_back(strategy_for(cast, shape, {0, 1, 2}, tiles));
  }
  return strategies;
}

}  // namespace

Log2Scale broadcast_log2_scale(const Graph& graph, const Operator& op, const std::vector<Layout>& layouts,
                               const TileSet& tiles, KernelBuilder& kernel) {
  Log2Scale scale = scale_argument(graph);
  if (const std::optional<size_t> tensor = op.position_of(operand_name::log2_scale)) {
    scale.in_memory = Strided{kernel.take("scale buffer", 1, formats::int32).at.address};
    kernel.send(broadcast_scale(layouts[*tensor], operand_address(*tensor), tiles, scale.in_memory->address));
  }
  return scale;
}

Outcome plan_cast(const PlanRequest& request) {
  if (request.op.is_block_cast()) return plan_vector(request, block_cast_strategies);
  const std::vector<Layout> operands = placed_operands(request);
  const Layout& layout = operands.front();
  const TileSet tiles = tiles_of(layout);
  const auto& cast = request.op.as<CastAttributes>();
  KernelBuilder kernel(request.arch.tiles.count);
  kernel.run(Cast{request.graph.type_of(request.op.operands.front()).format, cast.to,
                  layout.elements_per_tile, operand_address(0), result_address(), cast.rounding,
                  cast.overflow, broadcast_log2_scale(request.graph, request.op, operands, tiles, kernel)},
             tiles);
  return tile_plan(request.arch, std::move(kernel).finish(), operands, layout);
}

}  // namespace tilesim
