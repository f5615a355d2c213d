#include <algorithm>
#include <map>
#include <set>

#include "workloads/drivers/common/body.hpp"
#include "workloads/drivers/tile/vector/boxes.hpp"
#include "workloads/drivers/tile/vector/broadcasting.hpp"
#include "workloads/drivers/tile/vector/strategy.hpp"
#include "workloads/kernels/redistribute.hpp"

namespace tilesim {
namespace {

/// Reduces arrays that are sharded over a grid of tiles. Each tile reduces its own shard, and the tiles that
/// hold parts of the same row then exchange and combine their partial results.
class GridReducer {
 public:
  GridReducer(TileEmitter& emitter, const Layout& grid, const std::vector<size_t>& axes)
      : emitter_(emitter), grid_(grid), axes_(axes) {}

  View operator()(Function function, const View& from, const Format& format, bool everywhere) const {
    View own = emitter_.scratch(format, collapsed(from.shape, axes_), from);
    std::vector<std::vector<TileId>> offsets;
    for (const LayoutAxis& axis : grid_.axes) offsets.push_back(tile_offsets(axis));
    reduce_shards(function, from, own, 0, offsets);

    Layout parts = grid_;
    Layout gathered = grid_;
    for (size_t axis = 0; axis < grid_.axes.size(); ++axis) {
      parts.axes[axis].stride = own.at.strides[axis] / format.bytes();
    }
    for (const size_t axis : axes_) count_parts(parts.axes[axis], gathered.axes[axis], everywhere);
    compact(gathered);
    emitter_.use_tiles(tiles_of(gathered));
    if (gathered.elements_per_tile == element_count(own.shape)) return own;
    const View all = emitter_.buffer_for("buffer of parts", gathered, format);
    emitter_.code().send(redistribute(parts, own.at.address, gathered, all.at.address, format.bytes()));
    emitter_.fold(function, all, own);
    return own;
  }

 private:
  /// The last shard of an axis may be short, and its tiles then get an instruction of their own.
  void reduce_shards(Function function, const View& from, const View& to, size_t level,
                     std::vector<std::vector<TileId>>& offsets) const {
    if (level == axes_.size()) {
      emitter_.use_tiles(tile_sums(offsets));
      return emitter_.fold(function, from, to);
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

  /// Rewrites a reduced axis to index the partial results, with one index for each tile.
  static void count_parts(LayoutAxis& held, LayoutAxis& wanted, bool everywhere) {
    held.extent = wanted.extent = std::ssize(held.spans);
    for (int64_t part = 0; part < held.extent; ++part) {
      held.spans[part] = {part, 1, held.spans[part].tile};
      wanted.spans[part] = {0, held.extent, held.spans[part].tile};
    }
    if (!everywhere) wanted.spans.resize(1);
  }

  TileEmitter& emitter_;
  const Layout& grid_;
  const std::vector<size_t>& axes_;
};

/// Returns a layout that splits each reduced row over at most `sharing` tiles.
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

/// Describes a reduction on tiles that hold its first operand in the layout `rows`.
struct RowLayout {
  Layout rows;
  Alignment alignment;
  std::vector<size_t> axes;  ///< These axes of the layout are reduced.

  void emit(TileEmitter& emitter, const Part& part) const {
    const Layout own = part.of(rows);
    std::vector<View> operands{emitter.fetch(0, own)};
    for (size_t input = 1; input < emitter.op().operands.size(); ++input) {
      operands.push_back(
          emitter.fetch(input, alignment.needed(own, input)).broadcast(operands.front().shape));
    }
    emitter.use_tiles(tiles_of(own));
    emit_body(emitter, operands, part.result, GridReducer(emitter, own, axes));
  }
};

/// Returns nothing unless each tile has one box of the tensor.
std::optional<RowLayout> row_layout(const PlanRequest& request, Layout rows) {
  const std::vector<size_t>& axes = request.op.as<ReductionAttributes>().axes;
  // What a row reduces to counts as one more tensor, which is broadcast along the reduced axes.
  std::vector<Shape> shapes = aligned_shapes(request.graph, request.op);
  shapes.push_back(collapsed(shapes.front(), axes));
  const std::optional<Alignment> alignment = Broadcasting(shapes.front(), shapes).align(rows);
  if (!alignment || rows.in_dram) return std::nullopt;
  RowLayout layout{rows, *alignment};
  for (size_t axis = 0; axis < rows.axes.size(); ++axis) {
    const std::vector<Span>& spans = rows.axes[axis].spans;
    if (std::any_of(spans.begin(), spans.end(), [](const Span& span) { return span.offset != 0; })) {
      return std::nullopt;
    }
    if (alignment->lacks[axis].back()) layout.axes.push_back(axis);
  }
  return layout;
}

/// A scan needs each row whole on one tile.
bool scans(const PlanRequest& request) {
  const Body body = request.op.definition->body(request.graph, request.op);
  return std::any_of(body.stages.begin(), body.stages.end(), [](const auto& stage) {
    const auto* rows = std::get_if<Body::ReduceStage>(&stage);
    return rows != nullptr && rows->running;
  });
}

Strategy reduction_on(const RowLayout& layout, const ReductionAttributes& reduction) {
  Layout result = layout.rows;
  if (reduction.result != ReductionAttributes::Result::whole_rows) {
    for (const size_t axis : layout.axes) result.axes[axis] = whole_axis(1, result.axes[axis].stride);
    compact(result);
  }
  std::vector<size_t> kept = first_axes(result.axes.size());
  for (const size_t axis : layout.axes) std::erase(kept, axis);
  return {result, [=](TileEmitter& emitter) {
            emitter.in_steps(result, kept, [&](const Part& part) { layout.emit(emitter, part); });
          }};
}

}  // namespace

std::vector<Strategy> reduction_strategies(const PlanRequest& request) {
  constexpr int64_t fewest_elements_on_a_tile = 4;
  const auto& reduction = request.op.as<ReductionAttributes>();
  const std::vector<size_t>& axes = reduction.axes;
  const Shape& shape = request.graph.type_of(request.op.operands.front()).shape;
  const std::vector<size_t> order = memory_order(request.layouts.front().value(), shape);
  const int64_t tiles = request.arch.tiles.count;
  const int64_t most =
      scans(request)
          ? 1
          : std::clamp<int64_t>(element_count(permuted(shape, axes)) / fewest_elements_on_a_tile, 1, tiles);
  std::set<int64_t> sharings{std::clamp<int64_t>(tiles / element_count(collapsed(shape, axes)), 1, most)};
  for (int64_t sharing = 1; sharing < 4 * most; sharing *= 4) sharings.insert(std::min(sharing, most));
  std::vector<Strategy> strategies;
  for (const int64_t sharing : sharings) {
    RowLayout layout = row_layout(request, grid_for(shape, order, axes, sharing, tiles)).value();
    layout.axes = axes;
    strategies.push_back(reduction_on(layout, reduction));
  }
  if (const std::optional<RowLayout> as_it_lies =
          most > 1 ? row_layout(request, request.layouts.front().value()) : std::nullopt) {
    strategies.push_back(reduction_on(*as_it_lies, reduction));
  }
  return strategies;
}

}  // namespace tilesim
