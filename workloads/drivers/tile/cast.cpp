#include "workloads/drivers/tile/cast.hpp"

#include "workloads/kernels/redistribute.hpp"

namespace tilesim {

OperatorPlan plan_cast(const PlanRequest& request) {
  OperatorPlan plan{.operands = placed_operands(request)};
  plan.result = plan.operands.front();
  if (request.op.scale_tensor) {
    plan.scratch_bytes = buffer_bytes(1, formats::int32);
    plan.largest_scratch = {"scale buffer", plan.scratch_bytes};
  }
  const auto& attributes = std::get<CastAttributes>(request.op.attributes);
  const Cast pattern{.from = request.graph.type_of(request.op.inputs.front()).format,
                     .to = attributes.to,
                     .count = plan.result.elements_per_tile,
                     .rounding = attributes.rounding,
                     .overflow = attributes.overflow};
  plan.emit = [pattern, operands = plan.operands,
               tile_count = request.arch.tiles.count](const Bindings& bindings) {
    const TileSet tiles = tiles_of(operands.front());
    std::vector<Instruction> code;
    Cast cast = pattern;
    cast.source = bindings.operands.front();
    cast.destination = bindings.result;
    cast.scale = {.immediate = bindings.literal_scale, .checked = bindings.check_scale};
    if (operands.size() > 1) {
      code.push_back({Sync(), all_tiles(tile_count)});
      code.push_back({broadcast_scale(operands.back(), bindings.operands.back(), tiles, bindings.scratch)});
      cast.scale.in_memory = Strided{bindings.scratch};
    }
    code.push_back({cast, tiles});
    return code;
  };
  measure(request.arch, plan);
  return plan;
}

}  // namespace tilesim
