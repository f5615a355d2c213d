#pragma once

#include <functional>

#include "workloads/drivers/common/emitter.hpp"

namespace tilesim {

/// Writes one operator's code for the tiles, each of which works on its share of the result.
class ShareWriter : public VectorWriter {
 public:
  ShareWriter(const Graph& graph, const Operator& op, int64_t tile_count, const std::vector<Placement>& held,
              const Bindings& bindings)
      : VectorWriter(graph, op, tile_count, bindings.scratch), held_(held), bindings_(bindings) {}

  /// Brings the input to where it is wanted, unless it lies so already.
  View fetch(size_t input, const Placement& wanted);
  /// Goes through the result in parts along an axis, with `write(first entry, the part's view)`. Each part's
  /// buffers are freed after it.
  void in_steps(const Placement& result, size_t axis, int64_t steps,
                const std::function<void(int64_t, const View&)>& write);
  /// Sends it straight to those places in the result.
  void deliver(size_t input, const Placement& wanted);
  View result(const Placement& placement) const;

 private:
  const std::vector<Placement>& held_;
  const Bindings& bindings_;
};

/// One way to run a vector operator on the tiles.
struct Method {
  Placement result;
  std::function<void(ShareWriter& writer)> write;  ///< Empty for a view.
  std::optional<size_t> reused_operand;
};

// Each takes a request whose operands are all placed. The first two fetch their inputs in up to so many
// steps.
std::vector<Method> elementwise_methods(const PlanRequest& request, int64_t steps);
std::vector<Method> pool_methods(const PlanRequest& request, int64_t steps);
/// For a reduction or a softmax.
std::vector<Method> folding_methods(const PlanRequest& request);
std::vector<Method> moving_methods(const PlanRequest& request);
std::vector<Method> block_cast_methods(const PlanRequest& request);

}  // namespace tilesim
