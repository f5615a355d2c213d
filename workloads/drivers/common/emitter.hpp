#pragma once

#include "workloads/drivers/plan.hpp"
#include "workloads/kernels/view.hpp"
#include "workloads/ops/infer.hpp"

namespace tilesim {

/// Writes one operator's vector instructions on views, for the host or for a set of tiles.
class VectorEmitter {
 public:
  /// Without tiles the code is for the host.
  VectorEmitter(const Graph& graph, const Operator& op, int64_t tile_count)
      : graph_(graph), op_(op), code_(tile_count) {}

  const Graph& graph() const { return graph_; }
  const Operator& op() const { return op_; }
  KernelBuilder& code() { return code_; }
  Kernel finish() && { return std::move(code_).finish(); }
  /// For the instructions from here on.
  void use_tiles(TileSet tiles) { tiles_ = std::move(tiles); }

  View scratch(const Format& format, const Shape& shape);
  /// With its axes in the order that those of `like` have in memory.
  View scratch(const Format& format, const Shape& shape, const View& like);

  void copy(const View& from, const View& to);
  void fill(const View& view, double value);
  void map(const Expression& expression, const std::vector<View>& tensors, const View& to);
  /// Over the axes that `to` has only one entry of, or lacks at its end.
  void reduce(Function function, const View& from, const View& to);

 private:
  const Graph& graph_;
  const Operator& op_;
  KernelBuilder code_;
  TileSet tiles_;
};

}  // namespace tilesim
