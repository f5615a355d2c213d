#include "workloads/drivers/tile/cast.hpp"

#include "workloads/drivers/tile/vector/boxes.hpp"
#include "workloads/kernels/redistribute.hpp"

namespace tilesim {
namespace {

/// Returns the tensor's shape as [outer, length, inner], such that each block stays within the middle axis.
Shape in_blocks(int64_t elements, const BlockLayout& blocks) {
  const int64_t length = blocks.length % mx_block_size == 0 ? mx_block_size : blocks.length;
  return {elements / length / blocks.inner, length, blocks.inner};
}

/// A cast takes contiguous elements, so the steps along `axes` must cut a shard into contiguous pieces.
Strategy cast_on(const Layout& layout, const std::vector<size_t>& axes, const std::vector<Layout>& operands) {
  return {layout, [=](TileEmitter& emitter) {
            const Operator& op = emitter.op();
            const auto& cast = op.as<CastAttributes>();
            const Log2Scale scale =
                op.is_block_cast()
                    ? Log2Scale()
                    : broadcast_log2_scale(emitter.graph(), op, operands, tiles_of(layout), emitter.code());
            emitter.in_steps(layout, axes, [&](const Part& part) {
              const View source = emitter.fetch(0, part.layout);
              Cast instruction{source.format,
                               cast.to,
                               part.layout.elements_per_tile,
                               source.at.address,
                               part.result.at.address,
                               cast.rounding,
                               cast.overflow,
                               scale};
              if (op.is_block_cast()) {
                instruction.blocks = {layout.axes[1].extent, part.layout.axes[1].stride};
              }
              emitter.code().run(instruction, tiles_of(part.layout));
            });
          }};
}

/// Each tile gathers whole blocks, and casts them.
std::vector<Strategy> block_cast_strategies(const PlanRequest& request) {
  const TensorType& type = request.graph.type_of(request.op.result());
  const Shape shape = in_blocks(type.elements(), request.op.as<CastAttributes>().blocks);
  std::vector<Strategy> strategies;
  const auto add = [&](const std::vector<size_t>& order, const std::vector<size_t>& axes, int64_t tiles) {
    Shape shards = even_shards(collapsed(shape, {1}), order, tiles);
    shards[1] = shape[1];
    strategies.push_back(cast_on(grid(shape, order, shards), axes, {}));
  };
  for (const int64_t tiles : tile_counts_for(type, request.arch.tiles.count)) {
    add({0, 2, 1}, {0, 2}, tiles);
    if (shape[2] > 1) add({0, 1, 2}, {0}, tiles);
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

std::vector<Strategy> cast_strategies(const PlanRequest& request) {
  if (request.op.is_block_cast()) return block_cast_strategies(request);
  const std::vector<Layout> operands = placed_operands(request);
  const Layout& held = operands.front();
  std::vector<Strategy> strategies;
  if (!held.in_dram) strategies.push_back(cast_on(held, {}, operands));
  if (!held.in_dram && request.destination == Destination::sram) return strategies;
  const TensorType& type = request.graph.type_of(request.op.result());
  for (const int64_t tiles : tile_counts_for(type, request.arch.tiles.count)) {
    strategies.push_back(cast_on(distribute(type.shape, memory_order(held, type.shape), tiles),
                                 first_axes(type.shape.size()), operands));
  }
  return strategies;
}

}  // namespace tilesim
