#pragma once

#include "workloads/drivers/tile/vector/tile_emitter.hpp"

namespace tilesim {

/// A strategy is one way to run a vector operator on the tiles.
struct Strategy {
  Layout result;  ///< The tiles compute the result in this layout, even if they then store it.
  std::function<void(TileEmitter& emitter)> emit;  ///< `emit` is empty if the result is only a view.
  std::optional<size_t> reused_operand;
  std::optional<Layout> placed;  ///< The first operand gets this layout, if it is a constant that has none.
  std::vector<Layout> tables;    ///< These are the layouts of the result's tables.
};

// Every operand but the table of a gather, and the state of an update, must already have a layout.
std::vector<Strategy> block_cast_strategies(const PlanRequest& request);
std::vector<Strategy> elementwise_strategies(const PlanRequest& request);
std::vector<Strategy> gather_strategies(const PlanRequest& request);
std::vector<Strategy> pool_strategies(const PlanRequest& request);
/// Softmax counts as a reduction here.
std::vector<Strategy> reduction_strategies(const PlanRequest& request);
std::vector<Strategy> reindex_strategies(const PlanRequest& request);
std::vector<Strategy> update_strategies(const PlanRequest& request);

/// Returns a planner that emits and costs each strategy, in as many steps as the budget needs or the DMA
/// gains by.
Planner vector_planner(std::vector<Strategy> (*strategies_for)(const PlanRequest&));

}  // namespace tilesim
