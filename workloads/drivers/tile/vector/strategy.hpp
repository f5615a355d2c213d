#pragma once

#include <functional>

#include "workloads/drivers/common/emitter.hpp"

namespace tilesim {

/// Emits one operator's code for the tiles, each of which computes its shard of the result.
class TileEmitter : public VectorEmitter {
 public:
  explicit TileEmitter(const PlanRequest& request)
      : VectorEmitter(request.graph, request.op, request.arch.tiles.count), held_(request.layouts) {}

  /// Returns a view of the input in the wanted layout, and redistributes the input if necessary.
  View fetch(size_t input, const Layout& wanted);
  /// Splits the result into at most `steps` parts along an axis, and calls `emit(first entry, view)` for each
  /// part. The buffers that a call allocates are freed when it returns.
  void in_steps(const Layout& result, size_t axis, int64_t steps,
                const std::function<void(int64_t, const View&)>& emit);
  /// Sends the input straight into the result's buffer, at the positions that `wanted` gives.
  void deliver(size_t input, const Layout& wanted);
  View result(const Layout& layout) const;

 private:
  const std::vector<std::optional<Layout>>& held_;
};

/// A strategy is one way to run a vector operator on the tiles.
struct Strategy {
  Layout result;
  std::function<void(TileEmitter& emitter)> emit;  ///< `emit` is empty if the result is only a view.
  std::optional<size_t> reused_operand;
};

// Every operand must already have a layout. The first two functions fetch inputs in at most `steps` steps.
std::vector<Strategy> elementwise_strategies(const PlanRequest& request, int64_t steps);
std::vector<Strategy> pool_strategies(const PlanRequest& request, int64_t steps);
/// Softmax counts as a reduction here.
std::vector<Strategy> reduction_strategies(const PlanRequest& request);
std::vector<Strategy> reindex_strategies(const PlanRequest& request);

/// Returns the fastest strategy that fits in memory, using the fewest steps with which any strategy fits.
Outcome plan_vector(const PlanRequest& request,
                    std::vector<Strategy> (*strategies)(const PlanRequest&, int64_t steps));
Outcome plan_vector(const PlanRequest& request, std::vector<Strategy> (*strategies)(const PlanRequest&));

}  // namespace tilesim
