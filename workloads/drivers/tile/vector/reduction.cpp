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
class GridFolder {
 public:
  /// Unless it is needed `everywhere`, only the first of the tiles that shared a fold gets its result.
  GridFolder(ShareWriter& writer, const Placement& grid, const std::vector<size_t>& axes, bool everywhere)
      : writer_(writer), grid_(grid), axes_(axes), everywhere_(everywhere) {}

  View operator()(Function function, const View& from, const Format& format) const {
    View own = writer_.scratch(format, collapsed(from.shape, axes_), from);
    std::vector<std::vector<TileId>> terms;
    for (const PlacementAxis& axis : grid_.axes) terms.push_back(tile_terms(axis));
    fold_shares(function, from, own, 0, terms);

    Placement parts = grid_;
    Placement gathered = grid_;
    for (size_t axis = 0; axis < grid_.axes.size(); ++axis) {
      parts.axes[axis].stride = own.at.strides[axis] / format.bytes();
    }
    for (const size_t axis : axes_) count_parts(parts.axes[axis], gathered.axes[axis]);
    compact(gathered);
    writer_.use_tiles(tiles_of(gathered));
    if (gathered.elements_per_tile == element_count(own.shape)) return own;
    const View all = local_view(
        gathered, writer_.code().take("buffer of parts", gathered.elements_per_tile, format).at.address,
        format);
    writer_.code().send(redistribute(parts, own.at.address, gathered, all.at.address, format.bytes()));
    writer_.fold(function, all, own);
    return own;
  }

 private:
  /// The last share of an axis may be short, and its tiles then have an instruction of their own.
  void fold_shares(Function function, const View& from, const View& to, size_t level,
                   std::vector<std::vector<TileId>>& terms) const {
    if (level == axes_.size()) {
      writer_.use_tiles(tile_sums(terms));
      return writer_.fold(function, from, to);
    }
    const size_t axis = axes_[level];
    std::map<int64_t, std::vector<TileId>> by_count;
    for (const Span& span : grid_.axes[axis].spans) {
      by_count[span.count].push_back(static_cast<TileId>(span.tile));
    }
    for (const auto& [count, tiles] : by_count) {
      terms[axis] = tiles;
      fold_shares(function, from.sliced(axis, 0, count), to, level + 1, terms);
    }
  }

  /// Along a folded axis, the parts are a tensor with an index for each tile.
  void count_parts(PlacementAxis& held, PlacementAxis& wanted) const {
    held.extent = wanted.extent = std::ssize(held.spans);
    for (int64_t part = 0; part < held.extent; ++part) {
      held.spans[part] = {part, 1, held.spans[part].tile};
      wanted.spans[part] = {0, held.extent, held.spans[part].tile};
    }
    if (!everywhere_) wanted.spans.resize(1);
  }

  ShareWriter& writer_;
  const Placement& grid_;
  const std::vector<size_t>& axes_;
  bool everywhere_;
};

/// With each fold shared by at most `sharing` tiles.
Placement grid_for(const Shape& shape, const std::vector<size_t>& order, const std::vector<size_t>& axes,
                   int64_t sharing, int64_t tiles) {
  Shape folded(shape.size(), 1);
  for (const size_t axis : axes) folded[axis] = shape[axis];
  const Shape folded_shares = even_shares(folded, order, sharing);
  for (const size_t axis : axes) tiles /= ceil_div(shape[axis], folded_shares[axis]);
  Shape shares = even_shares(collapsed(shape, axes), order, tiles);
  for (const size_t axis : axes) shares[axis] = folded_shares[axis];
  return grid(shape, order, shares);
}

Method reduction_on(const Placement& input, const std::vector<size_t>& axes) {
  Placement result = input;
  for (const size_t axis : axes) result.axes[axis] = {1, input.axes[axis].stride, 1, {{0, 1}}};
  compact(result);
  return {result, [=](ShareWriter& writer) {
            write_reduction(writer, GridFolder(writer, input, axes, false), writer.fetch(0, input),
                            writer.result(result));
          }};
}

Method softmax_on(const Placement& input, const std::vector<size_t>& axes) {
  return {input, [=](ShareWriter& writer) {
            write_softmax(writer, GridFolder(writer, input, axes, true), writer.fetch(0, input),
                          writer.result(input));
          }};
}

}  // namespace

std::vector<Method> folding_methods(const PlanRequest& request) {
  constexpr int64_t fewest_terms_on_a_tile = 4;
  const auto* softmax = std::get_if<SoftmaxAttributes>(&request.op.attributes);
  const std::vector<size_t>& axes =
      softmax != nullptr ? softmax->axes : std::get<ReductionAttributes>(request.op.attributes).axes;
  const Shape& shape = request.graph.type_of(request.op.inputs.front()).shape;
  const std::vector<size_t> order = memory_order(request.placements.front().value(), shape);
  const int64_t tiles = request.arch.tiles.count;
  const int64_t most =
      std::clamp<int64_t>(element_count(permuted(shape, axes)) / fewest_terms_on_a_tile, 1, tiles);
  std::vector<Method> methods;
  for (int64_t sharing = 1; sharing < 4 * most; sharing *= 4) {
    methods.push_back((softmax != nullptr ? softmax_on : reduction_on)(
        grid_for(shape, order, axes, std::min(sharing, most), tiles), axes));
  }
  return methods;
}

}  // namespace tilesim
