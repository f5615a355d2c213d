// Runs a gather on the tiles. Every tile does the same work whatever the indices are.
#include "workloads/drivers/common/gather.hpp"

#include <algorithm>
#include <set>

#include "workloads/drivers/tile/vector/boxes.hpp"
#include "workloads/drivers/tile/vector/strategy.hpp"
#include "workloads/ops/infer.hpp"

namespace tilesim {
namespace {

enum GatherAxis : size_t { batch_axis, outer_axis, pick_axis, inner_axis };
enum GatherOperand : size_t { table_operand, indices_operand };

Layout packed(std::vector<LayoutAxis> axes) {
  Layout layout{std::move(axes)};
  compact(layout, first_axes(layout.axes.size()));
  return layout;
}

/// Holds a tile's indices for some picks. They start as zeros, because a short shard leaves some unwritten.
struct Indices {
  Layout layout;
  View view;

  /// Every tile along `copies` gets the same.
  Indices(TileEmitter& emitter, const GatherSizes& sizes, const Layout& result, const LayoutAxis& picks,
          const LayoutAxis& copies) {
    const LayoutAxis& inner = result.axes[inner_axis];
    layout = packed({result.axes[batch_axis], copies_along(result.axes[outer_axis]), picks,
                     sizes.is_per_element ? inner : copies_along(inner), whole_axis(sizes.coordinates()),
                     copies_along(copies)});
    const Format& format = *emitter.graph().type_of(emitter.op().operands[indices_operand]).format;
    view = emitter.buffer_for("buffer of indices", layout, format).permuted(first_axes(5));
    emitter.use_tiles(tiles_of(layout));
    emitter.fill(view, 0);
  }

  void deliver(TileEmitter& emitter) const { emitter.deliver(indices_operand, layout, view.at.address); }
};

/// The table's entries are split over some tiles, as in PopLibs. Each of them reads one of its own entries
/// for every pick that any of them keeps. They then exchange what they found, and choose among it.
struct SplitTable {
  GatherSizes sizes;
  Layout result;
  LayoutAxis entries;
  int64_t tile_stride;  ///< The shards of the entries, and those of the picks, are this many tiles apart.

  int64_t shard_count() const { return std::ssize(entries.spans); }

  Layout table_for(const Layout& part, const LayoutAxis& picks) const {
    return packed(
        {part.axes[batch_axis], part.axes[outer_axis], entries, part.axes[inner_axis], copies_along(picks)});
  }

  /// Returns the picks that the tiles with the first shard of the entries read.
  LayoutAxis picks_read(const LayoutAxis& kept) const {
    LayoutAxis picks{kept.extent, 1};
    const int64_t longest = entries_of(kept);
    for (const Span& span : kept.spans) {
      const int64_t place = span.tile / tile_stride % shard_count();
      append_span(picks, {span.begin, span.count, span.tile - place * tile_stride, place * longest});
    }
    return picks;
  }

  void emit(TileEmitter& emitter, const Part& part) const {
    const std::vector<LayoutAxis>& axes = part.layout.axes;
    const LayoutAxis picks = picks_read(axes[pick_axis]);
    const Indices read(emitter, sizes, part.layout, picks, entries);
    std::optional<Indices> kept;
    if (shard_count() > 1) kept.emplace(emitter, sizes, part.layout, axes[pick_axis], whole_axis(1));
    read.deliver(emitter);
    if (kept) kept->deliver(emitter);
    const View table = emitter.fetch(table_operand, table_for(part.layout, picks)).permuted(first_axes(4));
    emitter.use_tiles(tiles_of(read.layout));
    if (!kept) {
      return emitter.look_up(table, pick_axis, entry_numbers(emitter, sizes, read.view), part.result);
    }

    const int64_t shard = entries_of(entries);
    const Layout found = packed({in_shards(shard_count(), 1, tile_stride), axes[batch_axis], axes[outer_axis],
                                 picks, axes[inner_axis]});
    const Layout wanted = packed(
        {whole_axis(shard_count()), axes[batch_axis], axes[outer_axis], axes[pick_axis], axes[inner_axis]});
    const View own = emitter.scratch(*table.format, local_view(found, 0, *table.format).shape);
    emitter.look_up(table, pick_axis, entry_numbers(emitter, sizes, read.view, Function::remainder, shard),
                    own.permuted({1, 2, 3, 4}));
    const Typed all = emitter.code().fetch("buffer of entries", *own.format, found, own.at.address, wanted);
    emitter.use_tiles(tiles_of(wanted));
    emitter.look_up(local_view(wanted, all.at.address, *all.format), 0,
                    entry_numbers(emitter, sizes, kept->view, Function::divide, shard),
                    part.result.split(0, 1));
  }
};

Strategy strategy_of(const PlanRequest& request, const SplitTable& split) {
  std::optional<Layout> placed;
  if (!request.layouts[table_operand]) placed = split.table_for(split.result, whole_axis(1));
  // A table that is placed for its tiles stays whole, so that it is used where it lies.
  const std::vector<size_t> cut_axes = placed ? std::vector<size_t>{pick_axis} : first_axes(4);
  return {split.result,
          [=](TileEmitter& emitter) {
            emitter.in_steps(split.result, cut_axes, [&](const Part& part) { split.emit(emitter, part); });
          },
          std::nullopt, placed};
}

/// A constant table lasts for the whole run, so no tile may hold much more than its share of one.
bool is_spread(const PlanRequest& request, const Layout& table) {
  constexpr int64_t small_shard_elements = 2048;
  const int64_t elements = request.graph.type_of(request.op.operands[table_operand]).elements();
  return table.elements_per_tile <=
         std::max(small_shard_elements, 2 * ceil_div(elements, request.arch.tiles.count));
}

void add_split_tables(const PlanRequest& request, const GatherSizes& sizes,
                      std::vector<Strategy>& strategies) {
  const int64_t tiles = request.arch.tiles.count;
  const Shape columns{sizes.batch, sizes.outer, 1, sizes.inner};
  std::set<std::array<int64_t, 3>> tried;
  std::vector<Strategy> crowded;
  for (int64_t for_columns = tiles; for_columns > 0; for_columns /= 4) {
    const Layout across = distribute_row_major(columns, for_columns);
    const int64_t stride = tile_span_of(across);
    for (int64_t most_shards = tiles / stride; most_shards > 0;
         most_shards /= most_shards > 1 && most_shards < 4 ? most_shards : 4) {
      const LayoutAxis entries = in_shards(sizes.entries(), ceil_div(sizes.entries(), most_shards), stride);
      const int64_t shards = std::ssize(entries.spans);
      const int64_t picks = ceil_div(sizes.picks, tiles / stride / shards * shards);
      if (!tried.insert({stride, shards, picks}).second) continue;
      const Layout result = packed({across.axes[batch_axis], across.axes[outer_axis],
                                    in_shards(sizes.picks, picks, stride), across.axes[inner_axis]});
      Strategy strategy = strategy_of(request, {sizes, result, entries, stride});
      (strategy.placed && !is_spread(request, *strategy.placed) ? crowded : strategies)
          .push_back(std::move(strategy));
    }
  }
  if (strategies.empty()) strategies = std::move(crowded);
}

/// Returns a table in DRAM as [outer, entries, inner], if one stride covers each of those.
std::optional<View> stored_table(const PlanRequest& request, const GatherSizes& sizes) {
  const Shape shape{sizes.outer, sizes.entries(), sizes.inner};
  const Layout layout = split_along(request.layouts[table_operand].value(), shape);
  const std::optional<std::vector<size_t>> owners = owning_axes(layout, shape);
  if (!owners) return std::nullopt;
  const View held =
      local_view(layout, operand_address(table_operand), *request.graph.type_of(request.op.result()).format);
  View table{held.format, shape, {held.at.address, Shape(shape.size(), held.format->bytes())}};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    const auto [first, end] = std::equal_range(owners->begin(), owners->end(), axis);
    const std::optional<View> merged = held.merged(first - owners->begin(), end - first);
    if (!merged) return std::nullopt;
    table.at.strides[axis] = merged->at.strides[first - owners->begin()];
  }
  return table;
}

/// Each tile loads the entries that its indices name, and no others.
void load_entries(TileEmitter& emitter, const GatherSizes& sizes, const View& table, const Part& part) {
  const Indices indices(emitter, sizes, part.layout, part.layout.axes[pick_axis], whole_axis(1));
  indices.deliver(emitter);
  TransferDescriptor load{table.at.address, part.result.at.address, table.format->bytes()};
  load.indexing = {entry_numbers(emitter, sizes, indices.view).at.address, sizes.entries(),
                   table.at.strides[1]};
  for (const auto& [axis, stride] : {std::pair(pick_axis, int64_t{0}),
                                     {outer_axis, table.at.strides[0]},
                                     {inner_axis, table.at.strides[2]}}) {
    TransferAxis& steps = load.axes.emplace_back(TransferAxis{stride, part.result.at.strides[axis]});
    for (const Span& span : part.layout.axes[axis].spans) {
      steps.pieces.push_back({{0, span.begin * stride}, {span.tile, 0}, span.count});
    }
  }
  emitter.code().send(Transfer{Transfer::Route::from_dram, std::move(load)});
}

void add_indexed_loads(const PlanRequest& request, const GatherSizes& sizes,
                       std::vector<Strategy>& strategies) {
  const std::optional<Layout>& held = request.layouts[table_operand];
  if (!held || !held->in_dram || sizes.batch > 1 || sizes.is_per_element) return;
  const std::optional<View> table = stored_table(request, sizes);
  if (!table) return;
  const int64_t tiles = request.arch.tiles.count;
  const Shape shape{1, sizes.outer, sizes.picks, sizes.inner};
  // A whole entry on each tile makes the runs in DRAM as long as they can be.
  Shape whole_entries = even_shards(collapsed(shape, {inner_axis}), first_axes(4), tiles);
  whole_entries[inner_axis] = sizes.inner;
  for (const Layout& result :
       {grid(shape, first_axes(4), whole_entries), distribute_row_major(shape, tiles)}) {
    strategies.push_back(
        {result, [=](TileEmitter& emitter) {
           emitter.in_steps(result, [&](const Part& part) { load_entries(emitter, sizes, *table, part); });
         }});
  }
}

}  // namespace

std::vector<Strategy> gather_strategies(const PlanRequest& request) {
  const GatherSizes sizes = gather_sizes(request.graph, request.op);
  std::vector<Strategy> strategies;
  add_indexed_loads(request, sizes, strategies);
  // Reading the whole table can pay only if it is no larger than the result.
  if (strategies.empty() || sizes.entries() <= sizes.picks) add_split_tables(request, sizes, strategies);
  return strategies;
}

}  // namespace tilesim
