// Casts to and from tensors in parts. The tiles share out cells, which are boxes of whole blocks and packs.

#include "workloads/drivers/common/block_cast.hpp"

#include <algorithm>
#include <numeric>

#include "workloads/drivers/tile/cast.hpp"
#include "workloads/drivers/tile/vector/boxes.hpp"
#include "workloads/ops/operand_blocks.hpp"

namespace tilesim {
namespace {

/// Says how many entries of a tensor each cell has along each axis. With zero, one entry serves all cells.
struct CellGrain {
  Shape per_cell;
  Shape extents;
};

class CellCast {
 public:
  CellCast(const PlanRequest& request, BlockLayout blocks)
      : format_(&format_in_parts(request.graph, request.op)), blocks_(std::move(blocks)) {
    const Shape& shape = blocks_.shape;
    const size_t axis = blocks_.axis;
    const bool is_one_block = format_->scaling.block.is_whole_tensor();
    values_ = {is_one_block ? Shape(shape.size(), 1) : blocks_.block, shape};
    int64_t& length = values_.per_cell[axis];
    length = std::min(std::lcm(length, pack_size(format_->bits)), shape[axis]);
    const BlockLayout cell{values_.per_cell, blocks_.block, axis};
    codes_ = {cell.packed_shape(format_->bits), blocks_.packed_shape(format_->bits)};
    scalar_ = {Shape(shape.size()), Shape(shape.size(), 1)};
    scales_ = is_one_block ? scalar_ : CellGrain{cell.scales_shape(), blocks_.scales_shape()};
  }

  const Shape& cell() const { return values_.per_cell; }
  Shape cell_counts() const { return BlockLayout{blocks_.shape, cell()}.scales_shape(); }

  /// `order` lists the axes from the outermost in memory to the innermost.
  Strategy on(const PlanRequest& request, Layout cells, std::vector<size_t> order) const {
    CellCast own = *this;
    own.cells_ = std::move(cells);
    own.order_ = std::move(order);
    Strategy strategy{own.expanded(own.cells_, packs(request.graph, request.op) ? codes_ : values_), own};
    for (const Table table : {Table::scales, Table::tensor_scale}) {
      if (strategy.tables.size() + 1 == request.op.results.size()) break;
      strategy.tables.push_back(is_for_the_tensor(*format_, table) ? distribute_row_major({1}, 1)
                                                                   : own.expanded(own.cells_, scales_));
    }
    return strategy;
  }

  void operator()(TileEmitter& emitter) const {
    const Operator& op = emitter.op();
    const Log2Scale scale = broadcast_log2_scale(emitter.graph(), op, placed_operands(emitter.request()),
                                                 tiles_of(cells_), emitter.code());
    const PerTable<View> scalars =
        op.has(operand_name::largest) ? find_scalars(emitter) : fetch_scalars(emitter);
    emitter.for_each_part(cells_, first_axes(order_.size()), [&](const Part& part) {
      BlockViews views{format_, blocks_, {}, {}, scalars};
      packs(emitter.graph(), op) ? pack(emitter, part, views, scale) : unpack(emitter, part, views, scale);
    });
  }

 private:
  Layout expanded(Layout layout, const CellGrain& grain) const {
    for (size_t index = 0; index < layout.axes.size(); ++index) {
      LayoutAxis& axis = layout.axes[index];
      const int64_t each = grain.per_cell[index];
      if (each == 0) axis = copies_along(axis);
      axis.extent = grain.extents[index];
      for (Span& span : std::span(axis.spans).first(each > 0 ? axis.spans.size() : 0)) {
        span = {span.begin * each, std::min(span.count * each, axis.extent - span.begin * each), span.tile,
                span.offset * each};
      }
    }
    compact(layout, order_);
    return layout;
  }

  bool has_own_scales() const { return format_->is_scaled() && !is_for_the_tensor(*format_, Table::scales); }

  PerTable<View> fetch_scalars(TileEmitter& emitter) const {
    PerTable<View> scalars;
    for (const Table table : all_tables) {
      const std::optional<size_t> position = emitter.op().position_of(operand_name::tables[0][table]);
      if (position && is_for_the_tensor(*format_, table)) {
        scalars[table] = emitter.fetch(*position, expanded(cells_, scalar_));
      }
    }
    return scalars;
  }

  /// Every tile computes the tables for the whole tensor, and those of the first are the results.
  PerTable<View> find_scalars(TileEmitter& emitter) const {
    const Operator& op = emitter.op();
    const View largest =
        emitter.fetch(op.position_of(operand_name::largest).value(), expanded(cells_, scalar_));
    const std::array tables{Table::scales, Table::tensor_scale};
    PerTable<View> scalars;
    for (size_t result = 1; result < op.results.size(); ++result) {
      if (!is_for_the_tensor(*format_, tables.at(result - 1))) continue;
      scalars[tables.at(result - 1)] =
          emitter.scratch(*emitter.graph().type_of(op.results[result]).format, scalar_.extents);
    }
    emitter.use_tiles(tiles_of(cells_));
    emit_tensor_scales(emitter, *format_, largest.at.address, scalars);
    const Layout single = distribute_row_major({1}, 1);
    emitter.use_tiles(tiles_of(single));
    for (size_t result = 1; result < op.results.size(); ++result) {
      const View& own = scalars[tables.at(result - 1)];
      if (own.format == nullptr) continue;
      const View to = emitter.result_view(result, single, {.layout = single});
      emitter.copy(dense_view(own.at.address, *own.format, {1}), to);
      if (emitter.stores_results()) emitter.store_result(result, single, single, to);
    }
    return scalars;
  }

  View result_view(TileEmitter& emitter, size_t result, const CellGrain& grain, Part part) const {
    part.layout = expanded(part.layout, grain);
    for (Part::Cut& cut : part.cuts) cut.first *= grain.per_cell[cut.axis];
    return emitter.result_view(result, expanded(cells_, grain), part);
  }

  void store(TileEmitter& emitter, size_t result, const CellGrain& grain, const Part& part,
             const View& view) const {
    if (emitter.stores_results()) {
      emitter.store_result(result, expanded(cells_, grain), expanded(part.layout, grain), view);
    }
  }

  /// What follows a ragged cell on its tile would count as part of its block, so that is zeroed.
  View fetch_values(TileEmitter& emitter, const Part& part) const {
    const Layout layout = expanded(part.layout, values_);
    std::vector<std::pair<size_t, Span>> ragged;
    for (size_t axis = 0; axis < layout.axes.size(); ++axis) {
      const LayoutAxis& along = layout.axes[axis];
      for (const Span& span : along.spans) {
        if (span.count % cell()[axis] != 0 && span.offset / along.stride + span.count < entries_of(along)) {
          ragged.emplace_back(axis, span);
        }
      }
    }
    View values = ragged.empty() ? emitter.fetch(0, layout) : emitter.copy_of(0, layout);
    for (const auto& [axis, span] : ragged) {
      Layout last = layout;
      last.axes[axis].spans = {span};
      const int64_t end = entries_of(last.axes[axis]);
      emitter.use_tiles(tiles_of(last));
      emitter.fill(values.sliced(axis, end, values.shape[axis] - end), 0);
    }
    return values;
  }

  void pack(TileEmitter& emitter, const Part& part, BlockViews& views, const Log2Scale& scale) const {
    views.values = fetch_values(emitter, part);
    views.codes = result_view(emitter, 0, codes_, part);
    if (has_own_scales()) views.tables[Table::scales] = result_view(emitter, 1, scales_, part);
    emitter.use_tiles(tiles_of(part.layout));
    emit_block_cast(emitter, views, scale);
    store(emitter, 0, codes_, part, views.codes);
    if (has_own_scales()) store(emitter, 1, scales_, part, views.tables[Table::scales]);
  }

  void unpack(TileEmitter& emitter, const Part& part, BlockViews& views, const Log2Scale& scale) const {
    views.codes = emitter.fetch(0, expanded(part.layout, codes_));
    if (has_own_scales()) {
      const size_t position = emitter.op().position_of(operand_name::tables[0][Table::scales]).value();
      views.tables[Table::scales] = emitter.fetch(position, expanded(part.layout, scales_));
    }
    views.values = result_view(emitter, 0, values_, part);
    emitter.use_tiles(tiles_of(part.layout));
    emit_block_cast(emitter, views, scale);
    store(emitter, 0, values_, part, views.values);
  }

  const Format* format_;
  BlockLayout blocks_;
  CellGrain values_;
  CellGrain codes_;
  CellGrain scales_;
  CellGrain scalar_;
  Layout cells_;
  std::vector<size_t> order_;
};

/// Returns the same blocks over the layout's axes, unless that splits an axis along which they extend.
std::optional<BlockLayout> over_axes_of(const Layout& layout, const BlockLayout& blocks, bool is_one_block) {
  const std::optional<std::vector<size_t>> owners = owning_axes(layout, blocks.shape);
  if (!owners || blocks.shape[blocks.axis] == 1) return std::nullopt;
  BlockLayout own{extents_of(layout)};
  for (size_t axis = 0; axis < own.shape.size(); ++axis) {
    const size_t owner = (*owners)[axis];
    const int64_t extent = own.shape[axis];
    const bool must_be_whole = owner == blocks.axis || (blocks.block[owner] > 1 && !is_one_block);
    if (extent > 1 && must_be_whole && extent != blocks.shape[owner]) return std::nullopt;
    if (extent > 1 && owner == blocks.axis) own.axis = axis;
    own.block.push_back(std::min(blocks.block[owner], extent));
  }
  return own;
}

/// Returns the strategy in which each tile casts the values that it has, if those are whole cells.
std::optional<Strategy> cast_where_they_lie(const PlanRequest& request, const BlockLayout& blocks) {
  const Layout& held = request.layouts.front().value();
  if (held.in_dram || !packs(request.graph, request.op) || tiles_of(held).front() != 0) return std::nullopt;
  Layout cells = split_along(held, blocks.shape);
  const bool is_one_block = format_in_parts(request.graph, request.op).scaling.block.is_whole_tensor();
  const std::optional<BlockLayout> own = over_axes_of(cells, blocks, is_one_block);
  if (!own) return std::nullopt;
  const CellCast cast(request, *own);
  const std::vector<size_t> order = local_view(cells, 0, formats::int8).memory_order();
  cells.zero_padded = false;
  for (size_t index = 0; index < cells.axes.size(); ++index) {
    LayoutAxis& axis = cells.axes[index];
    const int64_t each = cast.cell()[index];
    for (Span& span : axis.spans) {
      const bool is_whole = span.count % each == 0 || span.begin + span.count == axis.extent;
      if (span.begin % each != 0 || span.offset % (each * axis.stride) != 0 || !is_whole) return std::nullopt;
      span = {span.begin / each, ceil_div(span.count, each), span.tile, span.offset / each};
    }
    axis.extent = ceil_div(axis.extent, each);
  }
  compact(cells, order);
  return cast.on(request, cells, order);
}

}  // namespace

std::vector<Strategy> block_cast_strategies(const PlanRequest& request) {
  const BlockLayout blocks = with_fewest_axes(request.op.as<CastAttributes>().blocks.value());
  std::vector<Strategy> strategies;
  if (std::optional<Strategy> strategy = cast_where_they_lie(request, blocks)) {
    strategies.push_back(std::move(*strategy));
  }
  const CellCast cast(request, blocks);
  const Shape held_shape = packs(request.graph, request.op)
                               ? blocks.shape
                               : blocks.packed_shape(format_in_parts(request.graph, request.op).bits);
  const std::vector<size_t> order = memory_order(request.layouts.front().value(), held_shape);
  for (const int64_t tiles : tile_counts_for({&formats::float16, blocks.shape}, request.arch.tiles.count)) {
    strategies.push_back(cast.on(request, distribute(cast.cell_counts(), order, tiles), order));
  }
  return strategies;
}

}  // namespace tilesim
