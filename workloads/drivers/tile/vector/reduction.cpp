#include <algorithm>
#include <map>

#include "workloads/drivers/common/reductions.hpp"
#include "workloads/drivers/common/softmax.hpp"
#include "workloads/drivers/tile/vector/boxes.hpp"
#include "workloads/drivers/tile/vector/strategy.hpp"
#include "workloads/kernels/redistribute.hpp"

namespace tilesim {
namespace {

/// Folds arrays that lie on a grid. Each tile folds its share; those that shared a fold then exchange their
/// parts.
class GridReducer {
 public:
  /// Unless it is needed `everywhere`, only the first of the tiles that shared a fold gets its result.
  GridReducer(TileEmitter& emitter, const Layout& grid, const std::vector<size_t>& axes, bool everywhere)
      : emitter_(emitter), grid_(grid), axes_(axes), everywhere_(everywhere) {}

  View operator()(Function function, const View& from, const Format& format) const {
    View own = emitter_.scratch(format, collapsed(from.shape, axes_), from);
    std::vector<std::vector<TileId>> offsets;
    for (const LayoutAxis& axis : grid_.axes) offsets.push_back(tile_offsets(axis));
    reduce_shards(function, from, own, 0, offsets);

    Layout parts = grid_;
    Layout gathered = grid_;
    for (size_t axis = 0; axis < grid_.axes.size(); ++axis) {
      parts.axes[axis].stride = own.at.strides[axis] / format.bytes();
    }
    for (const size_t axis : axes_) count_parts(parts.axes[axis], gathered.axes[axis]);
    compact(gathered);
    emitter_.use_tiles(tiles_of(gathered));
    if (gathered.elements_per_tile == element_count(own.shape)) return own;
    const View all = local_view(
        gathered, emitter_.code().take("buffer of parts", gathered.elements_per_tile, format).at.address,
        format);
    emitter_.code().send(redistribute(parts, own.at.address, gathered, all.at.address, format.bytes()));
    emitter_.reduce(function, all, own);
    return own;
  }

 private:
  /// The last share of an axis may be short, and its tiles then have an instruction of their own.
  void reduce_shards(Function function, const View& from, const View& to, size_t level,
                     std::vector<std::vector<TileId>>& offsets) const {
    if (level == axes_.size()) {
      emitter_.use_tiles(tile_sums(offsets));
      return emitter_.reduce(function, from, to);
    }
    const size_t axis = axes_[level];
    std::map<int64_t, std::vector<TileId>> by_count;
    for (const Span& span : grid_.axes[axis].spans) {
      by_count[span.count].push_back(static_cast<TileId>(span.tile));
    }
    for (const auto& [count, tiles] : by_count) {
      offsets[axis] = tiles;
      reduce_shards(function, from.sliced(axis, 0, count), to, level + 1, offsets);
    }
  }

  /// Along a folded axis, the parts are a tensor with an index for each tile.
  void count_parts(LayoutAxis& held, LayoutAxis& wanted) const {
    held.extent = wanted.extent = std::ssize(held.spans);
    for (int64_t part = 0; part < held.extent; ++part) {
      held.spans[part] = {part, 1, held.spans[part].tile};
      wanted.spans[part] = {0, held.extent, held.spans[part].tile};
    }
    if (!everywhere_) wanted.spans.resize(1);
  }

  TileEmitter& emitter_;
  const Layout& grid_;
  const std::vector<size_t>& axes_;
  bool everywhere_;
};

/// With each fold shared by at most `sharing` tiles.
Layout grid_for(const Shape& shape, const std::vector<size_t>& order, const std::vector<size_t>& axes,
                int64_t sharing, int64_t tiles) {
  Shape reduced(shape.size(), 1);
  for (const size_t axis : axes) reduced[axis] = shape[axis];
  const Shape reduced_shards = even_shards(reduced, order, sharing);
  for (const size_t axis : axes) tiles /= ceil_div(shape[axis], reduced_shards[axis]);
  Shape shards = even_shards(collapsed(shape, axes), order, tiles);
  for (const size_t axis : axes) shards[axis] = reduced_shards[axis];
  return grid(shape, order, shards);
}

Strategy reduction_on(const Layout& input, const std::vector<size_t>& axes) {
  Layout result = input;
  for (const size_t axis : axes) result.axes[axis] = {1, input.axes[axis].stride, 1, {{0, 1}}};
  compact(result);
  return {result, [=](TileEmitter& emitter) {
            emit_reduction(emitter, GridReducer(emitter, input, axes, false), emitter.fetch(0, input),
                           emitter.result(result));
          }};
}

Strategy softmax_on(const Layout& input, const std::vector<size_t>& axes) {
  return {input, [=](TileEmitter& emitter) {
            emit_softmax(emitter, GridReducer(emitter, input, axes, true), emitter.fetch(0, input),
                         emitter.result(input));
          }};
}

}  // namespace

std::vector<Strategy> reduction_strategies(const PlanRequest& request) {
  constexpr int64_t fewest_terms_on_a_tile = 4;
  const auto* softmax = std::get_if<SoftmaxAttributes>(&request.op.attributes);
  const std::vector<size_t>& axes =
      softmax != nullptr ? softmax->axes : std::get<ReductionAttributes>(request.op.attributes).axes;
  const Shape& shape = request.graph.type_of(request.op.inputs.front()).shape;
  const std::vector<size_t> order = memory_order(request.layouts.front().value(), shape);
  const int64_t tiles = request.arch.tiles.count;
  const int64_t most =
      std::clamp<int64_t>(element_count(permuted(shape, axes)) / fewest_terms_on_a_tile, 1, tiles);
  std::vector<Strategy> strategies;
  for (int64_t sharing = 1; sharing < 4 * most; sharing *= 4) {
    strategies.push_back((softmax != nullptr ? softmax_on : reduction_on)(
        grid_for(shape, order, axes, std::min(sharing, most), tiles), axes));
  }
  return strategies;
}

}  // namespace tilesim
