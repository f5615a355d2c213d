#include "workloads/drivers/tile/cast.hpp"

#include "workloads/kernels/redistribute.hpp"

namespace tilesim {

Log2Scale broadcast_log2_scale(const Graph& graph, const Operator& op, const std::vector<Layout>& layouts,
                               const TileSet& tiles, KernelBuilder& kernel) {
  Log2Scale scale = scale_argument(graph);
  if (const std::optional<size_t> tensor = op.position_of(operand_name::log2_scale)) {
    scale.in_memory = Strided{kernel.take("scale buffer", 1, formats::int32).at.address};
    kernel.send(broadcast_scale(layouts[*tensor], operand_address(*tensor), tiles, scale.in_memory->address));
  }
  return scale;
}

Plan plan_cast(const PlanRequest& request) {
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
