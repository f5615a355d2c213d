#pragma once

#include <functional>

#include "workloads/drivers/common/emitter.hpp"

namespace tilesim {

/// A part is what the tiles compute of a result in one step.
struct Part {
  /// Along this axis, each tile has `count` entries of its shard from `first` on.
  struct Cut {
    size_t axis;
    int64_t first;
    int64_t count;
  };

  std::vector<Cut> cuts;
  Layout layout;  ///< The layout is that of a buffer for the part alone.
  View result;    ///< The step leaves its results here.

  /// Returns the same part of a layout, or of a view, that has the result's shards along the cut axes.
  Layout of(Layout whole) const;
  View of(View whole) const;
};

/// Emits one operator's code for the tiles, each of which computes its shard of the result.
class TileEmitter : public VectorEmitter {
 public:
  TileEmitter(const PlanRequest& request, int64_t steps)
      : VectorEmitter(request.graph, request.op, request.arch.tiles.count),
        request_(request),
        steps_(steps) {}

  /// Returns a view of the input in the wanted layout, and redistributes the input if necessary.
  View fetch(size_t input, const Layout& wanted);
  /// Does the same, but always into a buffer of its own.
  View copy_of(size_t input, const Layout& wanted, const std::string& name = "input buffer");
  /// Takes a buffer that has this layout.
  View buffer_for(const std::string& name, const Layout& layout, const Format& format);
  /// Sends the input straight to a buffer, at the positions that `wanted` gives.
  void deliver(size_t input, const Layout& wanted, const Address& buffer);
  /// Reduces as reduce() does, but in as many lanes as is fastest.
  void fold(Function function, const View& from, const View& to);
  /// The shards' sizes may give another number of steps than was asked for.
  int64_t emitted_steps() const { return emitted_steps_; }
  const PlanRequest& request() const { return request_; }
  const Layout& layout_of(size_t input) const { return request_.layouts[input].value(); }

  /// Cuts the result along these axes, the outermost in memory first, and calls `emit` for each part. Stores
  /// each part if the result goes to DRAM. The buffers that a call takes are released when it returns.
  void in_steps(const Layout& result, const std::vector<size_t>& axes,
                const std::function<void(const Part&)>& emit);
  void in_steps(const Layout& result, const std::function<void(const Part&)>& emit);

  // in_steps() consists of the following, which also serve an operator with several results.
  void for_each_part(const Layout& layout, const std::vector<size_t>& axes,
                     const std::function<void(const Part&)>& emit);
  bool stores_results() const { return request_.destination != Destination::sram; }
  /// Returns where a step leaves its part of a result, which is a buffer if the results are stored.
  View result_view(size_t result, const Layout& whole, const Part& part);
  void store_result(size_t result, const Layout& whole, const Layout& part, const View& buffer);

 private:
  const PlanRequest& request_;
  int64_t steps_;
  int64_t emitted_steps_ = 1;
};

}  // namespace tilesim
