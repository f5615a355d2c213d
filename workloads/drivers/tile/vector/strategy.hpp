#pragma once

#include <functional>

#include "workloads/drivers/common/emitter.hpp"

namespace tilesim {

/// Writes one operator's code for the tiles, each of which works on its share of the result.
class TileEmitter : public VectorEmitter {
 public:
  explicit TileEmitter(const PlanRequest& request)
      : VectorEmitter(request.graph, request.op, request.arch.tiles.count), held_(request.layouts) {}

  /// Brings the input to where it is wanted, unless it lies so already.
  View fetch(size_t input, const Layout& wanted);
  /// Goes through the result in parts along an axis, with `write(first entry, the part's view)`. Each part's
  /// buffers are freed after it.
  void in_steps(const Layout& result, size_t axis, int64_t steps,
                const std::function<void(int64_t, const View&)>& emit);
  /// Sends it straight to those places in the result.
  void deliver(size_t input, const Layout& wanted);
  View result(const Layout& layout) const;

 private:
  const std::vector<std::optional<Layout>>& held_;
};

/// One way to run a vector operator on the tiles.
struct Strategy {
  Layout result;
  std::function<void(TileEmitter& emitter)> emit;  ///< Empty for a view.
  std::optional<size_t> reused_operand;
};

// Each takes a request whose operands are all placed. The first two fetch their inputs in up to so many
// steps.
std::vector<Strategy> elementwise_strategies(const PlanRequest& request, int64_t steps);
std::vector<Strategy> pool_strategies(const PlanRequest& request, int64_t steps);
/// For a reduction or a softmax.
std::vector<Strategy> reduction_strategies(const PlanRequest& request);
std::vector<Strategy> reindex_strategies(const PlanRequest& request);
std::vector<Strategy> block_cast_strategies(const PlanRequest& request);

/// Returns the fastest strategy that fits, in as few steps as there is one.
Outcome plan_vector(const PlanRequest& request,
                    std::vector<Strategy> (*strategies)(const PlanRequest&, int64_t steps));
Outcome plan_vector(const PlanRequest& request, std::vector<Strategy> (*strategies)(const PlanRequest&));

}  // namespace tilesim
