#include "workloads/drivers/tile/cast.hpp"

#include "workloads/drivers/tile/vector/boxes.hpp"
#include "workloads/kernels/redistribute.hpp"

namespace tilesim {
namespace {

/// A cast takes contiguous elements, so the steps along `axes` must cut a shard into contiguous pieces.
Strategy cast_on(const Layout& layout, const std::vector<size_t>& axes, const std::vector<Layout>& operands) {
  return {layout, [=](TileEmitter& emitter) {
            const Operator& op = emitter.op();
            const auto& cast = op.as<CastAttributes>();
            const Log2Scale scale =
                broadcast_log2_scale(emitter.graph(), op, operands, tiles_of(layout), emitter.code());
            emitter.in_steps(layout, axes, [&](const Part& part) {
              const View source = emitter.fetch(0, part.layout);
              emitter.code().run(
                  Cast{source.format, cast.to, part.layout.elements_per_tile, source.at.address,
                       part.result.at.address, cast.rounding, cast.overflow, scale},
                  tiles_of(part.layout));
            });
          }};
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
