#pragma once

#include "workloads/drivers/plan.hpp"
#include "workloads/kernels/view.hpp"
#include "workloads/ops/infer.hpp"

namespace tilesim {

/// Emits one operator's vector instructions on views, for the host or for a set of tiles.
class VectorEmitter {
 public:
  /// A `tile_count` of zero means that the code is for the host.
  VectorEmitter(const Graph& graph, const Operator& op, int64_t tile_count)
      : graph_(graph), op_(op), code_(tile_count) {}

  const Graph& graph() const { return graph_; }
  const Operator& op() const { return op_; }
  KernelBuilder& code() { return code_; }
  Kernel finish() && { return std::move(code_).finish(); }
  /// Selects the tiles that run the instructions emitted from now on.
  void use_tiles(TileSet tiles) { tiles_ = std::move(tiles); }
  void run(Operation operation) { code_.run(std::move(operation), tiles_); }

  View scratch(const Format& format, const Shape& shape);
  /// Allocates a scratch buffer whose axes have the same order in memory as those of `like`.
  View scratch(const Format& format, const Shape& shape, const View& like);

  void copy(const View& from, const View& to);
  void fill(const View& view, double value);
  void map(const Expression& expression, const std::vector<View>& tensors, const View& to);
  /// Reduces over the axes where `to` has extent 1, and over the trailing axes that `to` lacks.
  void reduce(Function function, const View& from, const View& to);
  void scan(Function function, const View& from, const View& to, size_t axis);
  /// Copies the entries that the keys name. The table has its entries along `axis`, where `to` has the picks.
  void look_up(const View& table, size_t axis, const View& keys, const View& to);

 protected:
  /// Returns the instruction for reduce(). It takes the terms in this order of the axes.
  static Reduce reduction_of(Function function, const View& from, const View& to,
                             const std::vector<size_t>& order);

 private:
  const Graph& graph_;
  const Operator& op_;
  KernelBuilder code_;
  TileSet tiles_;
};

}  // namespace tilesim
