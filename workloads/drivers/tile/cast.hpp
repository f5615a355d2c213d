#pragma once

#include "workloads/drivers/tile/vector/strategy.hpp"

namespace tilesim {

/// An element cast keeps the operand's layout, because each tile casts its own shard. A block cast first
/// gathers whole blocks. Every operand must have a layout.
std::vector<Strategy> cast_strategies(const PlanRequest& request);

/// Returns the operator's log2 scale for these tiles. A scale that is a tensor is broadcast to them first.
Log2Scale broadcast_log2_scale(const Graph& graph, const Operator& op, const std::vector<Layout>& layouts,
                               const TileSet& tiles, KernelBuilder& kernel);

}  // namespace tilesim
