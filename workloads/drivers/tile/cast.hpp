#pragma once

#include "workloads/drivers/plan.hpp"

namespace tilesim {

/// Each tile casts its own shard, so the result has the operand's layout. Every operand must have one.
Plan plan_cast(const PlanRequest& request);

/// Returns the operator's log2 scale for an instruction of these tiles. One that is a tensor is sent to them
/// first.
Log2Scale broadcast_log2_scale(const PlanRequest& request, const TileSet& tiles, KernelBuilder& kernel);

}  // namespace tilesim
