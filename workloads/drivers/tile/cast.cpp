#include "workloads/drivers/tile/cast.hpp"

#include "workloads/kernels/redistribute.hpp"

namespace tilesim {

Log2Scale broadcast_log2_scale(const PlanRequest& request, const TileSet& tiles, KernelBuilder& kernel) {
  Log2Scale scale = scale_argument(request.graph);
  if (const std::optional<size_t> tensor = request.op.position_of(operand_name::log2_scale)) {
    scale.in_memory = Strided{kernel.take("scale buffer", 1, formats::int32).at.address};
    kernel.send(broadcast_scale(request.layouts[*tensor].value(), operand_address(*tensor), tiles,
                                scale.in_memory->address));
  }
  return scale;
}

Plan plan_cast(const PlanRequest& request) {
  const Layout& layout = request.layouts.front().value();
  const TileSet tiles = tiles_of(layout);
  const auto& cast = request.op.as<CastAttributes>();
  KernelBuilder kernel(request.arch.tiles.count);
  kernel.run(Cast{request.graph.type_of(request.op.operands.front()).format, cast.to,
                  layout.elements_per_tile, operand_address(0), result_address(), cast.rounding,
                  cast.overflow, broadcast_log2_scale(request, tiles, kernel)},
             tiles);
  return tile_plan(request.arch, std::move(kernel).finish(), placed_operands(request), layout);
}

}  // namespace tilesim
