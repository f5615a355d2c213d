#pragma once

#include <functional>

#include "workloads/drivers/plan.hpp"
#include "workloads/kernels/view.hpp"

namespace tilesim {

/// Writes one operator's vector instructions on views, for the host or for a set of tiles.
class VectorEmitter {
 public:
  /// Without tiles the code is for the host.
  VectorEmitter(const Graph& graph, const Operator& op, int64_t tile_count, int64_t scratch_address)
      : graph_(graph), op_(op), code_(tile_count, scratch_address) {}

  const Graph& graph() const { return graph_; }
  const Operator& op() const { return op_; }
  CodeBuilder& code() { return code_; }
  const Quantization& quantization_of(size_t input) const {
    return graph_.values[op_.inputs[input]].quantization.value();
  }

  /// For the instructions from here on.
  void use_tiles(TileSet tiles) { tiles_ = std::move(tiles); }

  View scratch(const Format& format, const Shape& shape);
  /// With its axes in the order that those of `like` have in memory.
  View scratch(const Format& format, const Shape& shape, const View& like);

  void copy(const View& from, const View& to);
  void fill(const View& view, double value);
  void map(const ExpressionBuilder& expression, const View& to);
  /// Over the axes that `to` has only one entry of, or lacks at its end.
  void reduce(Function function, const View& from, const View& to);

 private:
  const Graph& graph_;
  const Operator& op_;
  CodeBuilder code_;
  TileSet tiles_;
};

/// Folds an array over an operator's axes, wherever its parts lie. The result keeps them, with one entry
/// each.
using Reducer = std::function<View(Function function, const View& from, const Format& format)>;

/// With 1 along the axes.
Shape collapsed(Shape shape, const std::vector<size_t>& axes);

}  // namespace tilesim
