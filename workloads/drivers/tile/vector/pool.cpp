#include "workloads/drivers/common/pool.hpp"

#include <limits>
#include <map>

#include "workloads/drivers/tile/vector/boxes.hpp"
#include "workloads/drivers/tile/vector/strategy.hpp"
#include "workloads/ops/window.hpp"

namespace tilesim {
namespace {

/// Shards a pool over the tiles. Its layouts have the tensor's four axes, in the tensor's own order.
class PoolShards {
 public:
  explicit PoolShards(const PlanRequest& request)
      : pool_(request.op.as<PoolAttributes>()),
        image_axes_(pool_.channels_last ? to_channels_first : first_axes(4)),
        inputs_(request.graph.image_shape(request.op, request.op.operands.front())),
        outputs_(request.graph.image_shape(request.op, request.op.result())),
        order_(memory_order(request.layouts.front().value(), as_tensor(inputs_))) {}

  int64_t channels() const { return outputs_[1]; }

  /// Shards the channels, then splits the images over the remaining tiles so that each fetches the least.
  Layout result_with(int64_t channel_shard, int64_t tiles) const {
    tiles /= ceil_div(channels(), channel_shard);
    std::pair<double, Shape> best{std::numeric_limits<double>::infinity(), {}};
    for (const Split& batch : splits_of(outputs_[0], 1, tiles)) {
      for (const Split& rows : splits_of(outputs_[2], 1, tiles / batch.parts)) {
        const int64_t columns = ceil_div(outputs_[3], tiles / batch.parts / rows.parts);
        const double fetched = real(batch.shard) * real(window(0, rows.shard)) * real(window(1, columns));
        if (fetched < best.first) best = {fetched, {batch.shard, channel_shard, rows.shard, columns}};
      }
    }
    return grid(as_tensor(outputs_), order_, as_tensor(best.second));
  }

  void emit(TileEmitter& emitter, const Layout& result) const {
    emitter.in_steps(result, [&](const Part& part) {
      emit_part(emitter, part.layout, part.result.permuted(image_axes_));
    });
  }

 private:
  void emit_part(TileEmitter& emitter, const Layout& result, const View& y) const {
    const View x = emitter.fetch(0, windows_for(result)).permuted(image_axes_);
    const auto across = classes_along(result, 1);
    for (const auto& [rows, row_tiles] : classes_along(result, 0)) {
      for (const auto& [columns, column_tiles] : across) {
        emitter.use_tiles(tile_sums({tile_offsets(result.axes[image_axes_[0]]),
                                     tile_offsets(result.axes[image_axes_[1]]), row_tiles, column_tiles}));
        emit_pool(emitter, x, y, {rows, columns});
      }
    }
  }

  Shape as_tensor(const Shape& image) const { return permuted(image, inverse_order(image_axes_)); }

  int64_t window(size_t axis, int64_t outputs) const {
    return (outputs - 1) * pool_.window.at(axis).stride +
           reach_of(pool_.window.at(axis), pool_.kernel.at(axis));
  }

  /// Returns the input's layout. A tile's buffer starts at its first window, and has gaps for the padding.
  Layout windows_for(const Layout& result) const {
    Layout windows = result;
    for (const size_t axis : {0, 1}) {
      LayoutAxis& along = windows.axes[image_axes_[2 + axis]];
      along.extent = inputs_[2 + axis];
      for (Span& span : along.spans) {
        const int64_t start =
            span.begin * pool_.window.at(axis).stride - pool_.window.at(axis).padding_before;
        const int64_t begin = std::max<int64_t>(start, 0);
        span = {begin, std::min(start + window(axis, span.count), along.extent) - begin, span.tile,
                (begin - start) * along.stride};
      }
    }
    compact(windows);
    return windows;
  }

  /// Groups the tiles whose windows overlap the padding in the same way along the axis.
  std::map<PoolStretches, std::vector<TileId>> classes_along(const Layout& result, size_t axis) const {
    std::map<PoolStretches, std::vector<TileId>> classes;
    for (const Span& span : result.axes[image_axes_[2 + axis]].spans) {
      classes[pool_stretches(pool_, axis, inputs_[2 + axis], span.begin, span.count)].push_back(
          static_cast<TileId>(span.tile));
    }
    return classes;
  }

  PoolAttributes pool_;
  /// The entries are the tensors' batch, channel, row and column axes.
  std::vector<size_t> image_axes_;
  Shape inputs_;
  Shape outputs_;
  std::vector<size_t> order_;
};

}  // namespace

std::vector<Strategy> pool_strategies(const PlanRequest& request) {
  const PoolShards shards(request);
  const int64_t tiles = request.arch.tiles.count;
  std::vector<Strategy> strategies;
  for (int64_t wanted = 1; wanted < 2 * shards.channels(); wanted *= 2) {
    const int64_t shard = std::min(wanted, shards.channels());
    if (ceil_div(shards.channels(), shard) > tiles) continue;
    const Layout result = shards.result_with(shard, tiles);
    strategies.push_back({result, [=](TileEmitter& emitter) { shards.emit(emitter, result); }});
  }
  return strategies;
}

}  // namespace tilesim
