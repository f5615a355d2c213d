#pragma once

#include <functional>
#include "workloads/drivers/vector/writer.hpp"

namespace tilesim {

/// Writes one operator's code for the tiles, each of which works on its share of the result.
class ShareWriter : public VectorWriter {
 public:
  ShareWriter(const Graph& graph, const Operator& op, int64_t tile_count, const std::vector<Placement>& held,
              const Bindings& bindings)
      : VectorWriter(graph, op, tile_count, bindings.scratch), held_(held), bindings_(bindings) {}

  /// Brings the input to where it is wanted, unless it lies so already.
  View fetch(size_t input, const Placement& wanted);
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
  /// Empty if the result is its input's own bytes.
  std::function<void(ShareWriter& writer)> write;
};

// Each takes a request whose operands are all placed.
std::vector<Method> elementwise_methods(const PlanRequest& request);
std::vector<Method> pool_methods(const PlanRequest& request);
/// For a reduction or a softmax.
std::vector<Method> folding_methods(const PlanRequest& request);
std::vector<Method> moving_methods(const PlanRequest& request);

}  // namespace tilesim
