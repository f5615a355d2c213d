// Emits an attention's steps: it brings each block's operands to their tiles, and puts the results in place.
#include <fmt/format.h>

#include <map>

#include "workloads/drivers/common/block_cast.hpp"
#include "workloads/drivers/tile/attention/block.hpp"
#include "workloads/drivers/tile/vector/boxes.hpp"
#include "workloads/kernels/redistribute.hpp"

namespace tilesim {
// The namespace lets this file name the axes plainly.
namespace attention_axis {
namespace {

using Axes = std::vector<size_t>;

/// A grid says which indices of each axis the tiles have in one step. Its strides are all one.
using Grid = std::array<LayoutAxis, count>;

TileSet tiles_in(const Grid& grid) { return tiles_of(Layout{{grid.begin(), grid.end()}}); }

/// Returns the extents of a buffer that has only these axes.
Shape shape_in(const Grid& grid, const Axes& axes) {
  Shape shape(count, 1);
  for (const size_t axis : axes) shape[axis] = entries_of(grid.at(axis));
  return shape;
}

/// Returns the layout of a buffer for a tensor with these axes, of which the tiles along the others get
/// copies.
Layout layout_in(const Grid& grid, const Axes& axes, const View& buffer) {
  const int64_t bytes = buffer.format->bytes();
  Layout layout{.elements_per_tile = buffer.shape[batch] * buffer.at.strides[batch] / bytes};
  for (const size_t axis : axes) {
    LayoutAxis& own = layout.axes.emplace_back(grid.at(axis));
    own.stride = buffer.at.strides[axis] / bytes;
    for (Span& span : own.spans) span.offset *= own.stride;
  }
  for (size_t axis = 0; axis < count; ++axis) {
    if (std::count(axes.begin(), axes.end(), axis) > 0) continue;
    LayoutAxis copies = copies_along(grid.at(axis));
    if (copies.spans.size() > 1) layout.axes.push_back(std::move(copies));
  }
  return layout;
}

class AttentionEmitter {
 public:
  AttentionEmitter(const PlanRequest& request, const AttentionProblem& problem,
                   const AttentionBlocking& blocking)
      : request_(request), problem_(problem), blocking_(blocking), emitter_(request, 1) {
    // Neighbouring tiles get the same keys, which some exchanges deliver faster.
    for (int64_t stride = 1; const size_t axis : {query, member, key, head, batch}) {
      tile_strides_.at(axis) = std::exchange(stride, stride * blocking.parts.at(axis));
    }
    for (const size_t axis : {batch, head, member, query}) {
      steps_.push_back(blocking.steps(axis, problem.extents[axis]));
      result_grid_.at(axis) = {problem.extents[axis], 1};
      for (int64_t step = 0; step < steps_.back(); ++step) {
        for (Span span : chunks(axis, step).spans) {
          span.offset = step * blocking.chunk.at(axis);
          append_span(result_grid_.at(axis), span);
        }
      }
    }
    // The tiles that split the keys share out the columns of the result.
    result_grid_[key] = whole_axis(1);
    const int64_t columns = round_up(ceil_div(problem.value_size, blocking.parts[key]), 2);
    result_grid_[column] = in_shards(problem.value_size, columns, tile_strides_[key]);
  }

  Plan plan() && {
    const Shape strides = row_major_strides(steps_);
    for (int64_t index = 0; index < element_count(steps_); ++index) {
      Shape step;
      for (size_t axis = 0; axis < steps_.size(); ++axis) {
        step.push_back(index / strides[axis] % steps_[axis]);
      }
      const size_t mark = emitter_.code().mark();
      emit_queries(step);
      emitter_.code().release(mark);
    }
    Plan plan = tile_plan(
        request_.arch, std::move(emitter_.code()).finish(request_.overlap), placed_operands(request_),
        emitter_.stores_results() ? stored_layout(request_, result_layout()) : result_layout());
    plan.division = division();
    return plan;
  }

 private:
  Division division() const {
    constexpr std::array<std::string_view, column> names{"batch", "kv_heads", "group", "queries", "keys"};
    Division division{.steps = blocks_};
    for (size_t axis = 0; axis < names.size(); ++axis) {
      division.parallel.emplace_back(names.at(axis), blocking_.parts.at(axis));
      division.block.emplace_back(names.at(axis), blocking_.chunk.at(axis));
    }
    return division;
  }

  Axes axes_of(Attention::Side side) const {
    const bool has_queries = side == Attention::q || side == Attention::y;
    if (problem_.has_tokens_first.at(side)) {
      return has_queries ? Axes{batch, query, head, member, column} : Axes{batch, key, head, column};
    }
    return has_queries ? Axes{batch, head, member, query, column} : Axes{batch, head, key, column};
  }

  /// A mask lacks the axes along which it is broadcast.
  Axes mask_axes() const {
    Axes axes;
    for (const size_t axis : {batch, head, member, query, key}) {
      if (problem_.mask_shape[axis < member ? axis : axis - 1] > 1) axes.push_back(axis);
    }
    return axes;
  }

  LayoutAxis chunks(size_t axis, int64_t step) const {
    return chunks(axis, step, {0, problem_.extents[axis]});
  }

  LayoutAxis chunks(size_t axis, int64_t step, std::pair<int64_t, int64_t> range) const {
    const auto [first, end] = range;
    const int64_t chunk = blocking_.chunk.at(axis);
    LayoutAxis own{axis == key ? problem_.keys : problem_.extents[axis], 1};
    for (int64_t part = 0; part < blocking_.parts.at(axis); ++part) {
      const int64_t begin = first + (step * blocking_.parts.at(axis) + part) * chunk;
      if (begin < end) {
        own.spans.push_back({begin, std::min(chunk, end - begin), part * tile_strides_.at(axis)});
      }
    }
    return own;
  }

  View result_view(const Grid& grid, const Address& address) const {
    Axes order = axes_of(Attention::y);
    order.insert(order.end() - 1, key);
    return dense_view(address, problem_.format, shape_in(grid, axes_of(Attention::y)), order);
  }
  Layout result_layout() const {
    return layout_in(result_grid_, axes_of(Attention::y), result_view(result_grid_, 0));
  }

  /// Pads the operand to whole weight blocks along the axis that its product sums, which comes innermost.
  View fetch_factor(Attention::Side side, Grid grid) {
    grid[column] = whole_axis(side == Attention::v ? problem_.value_size : problem_.size);
    const Axes order =
        side == Attention::v ? Axes{batch, head, member, query, column, key} : first_axes(count);
    const Shape shape = shape_in(grid, axes_of(side));
    Shape padded = shape;
    padded[order.back()] = round_up(shape[order.back()], problem_.block_inputs());
    if (side != Attention::q) padded[order[key]] = round_up(shape[order[key]], problem_.block_outputs());
    View view = dense_view(0, problem_.format, padded, order);
    const std::string name = "buffer of " + std::string(request_.op.operand_names[side]);
    const Layout layout = layout_in(grid, axes_of(side), view);
    const bool is_cached = side != Attention::q && problem_.cache != nullptr;
    view.at.address = is_cached
                          ? emitter_.code().take(name, layout.elements_per_tile, problem_.format).at.address
                          : emitter_.copy_of(side, layout, name).at.address;
    view.shape = shape;
    if (is_cached) widen_cached(side, grid, view);
    return view;
  }

  /// Fetches a block of an operand that has a row for each key, as k, v and their scales do.
  View fetch_rows(size_t operand, Grid grid, const Axes& axes) {
    const TensorType type = request_.graph.stored_type_of(request_.op.operands[operand]);
    grid[column] = whole_axis(type.shape.back());
    View view = dense_view(0, *type.format, shape_in(grid, axes));
    const std::string name = fmt::format("cached {}", request_.op.operand_names[operand]);
    view.at.address = emitter_.copy_of(operand, layout_in(grid, axes, view), name).at.address;
    return view;
  }

  /// Casts a block of k or v from the cache's format. The scales lie along the columns, so v is transposed
  /// afterwards.
  void widen_cached(Attention::Side side, const Grid& grid, const View& buffer) {
    const Format& format = *problem_.cache;
    const View rows = side == Attention::v ? emitter_.scratch(problem_.format, buffer.shape) : buffer;
    BlockViews parts{&format, blocks_of(rows.shape, column, key, format.scaling.block), rows,
                     fetch_rows(side, grid, axes_of(side))};
    emitter_.use_tiles(tiles_in(grid));
    if (format.is_scaled()) {
      const std::string_view scales = operand_name::tables.at(side - Attention::k)[Table::scales];
      parts.tables[Table::scales] = fetch_rows(request_.op.position_of(scales).value(), grid, axes_of(side));
      emitter_.run(parts.instruction(BlockCast::Step::unpack));
    } else {
      Expression widening;
      widening.apply(Function::convert, problem_.format, {widening.read(0)});
      emitter_.map(widening, {parts.codes}, rows);
    }
    const Axes order = buffer.memory_order();
    if (side == Attention::v) emitter_.copy(rows.permuted(order), buffer.permuted(order));
  }

  View fetch_named(std::string_view name, const Grid& grid, const Axes& axes) {
    const Operator& op = request_.op;
    View view = dense_view(0, *request_.graph.type_of(op.operand(name)).format, shape_in(grid, axes));
    view.at.address = emitter_.fetch(op.position_of(name).value(), layout_in(grid, axes, view)).at.address;
    return view;
  }

  /// Runs one chunk of queries on each tile through all the keys that any of them sees.
  void emit_queries(const Shape& step) {
    const std::pair keys = blocking_.keys_seen(problem_, step[query]);
    const int64_t key_steps = blocking_.key_steps(problem_, step[query]);
    blocks_ += key_steps;
    Grid grid;
    for (const size_t axis : {batch, head, member, query}) {
      grid.at(axis) = chunks(axis, step[axis]);
    }
    grid[key] = chunks(key, 0, keys);
    grid[column] = whole_axis(problem_.value_size);
    emitter_.code().begin_iteration(concatenated(step, {0}));
    const View q = fetch_factor(Attention::q, grid);
    const AttentionFactor queries(emitter_, problem_, q, query, column);
    const Shape rows = shape_in(grid, {batch, head, member, query});
    const RunningSoftmax running{
        emitter_.scratch(formats::float32, rows), emitter_.scratch(formats::float32, rows),
        padded_buffer(emitter_, "buffer of weighted sums",
                      key_steps > 1 ? formats::float32 : problem_.partials,
                      shape_in(grid, axes_of(Attention::y)), column, problem_.block_outputs())};
    for (int64_t key_step = 0; key_step < key_steps; ++key_step) {
      if (key_step > 0) emitter_.code().begin_iteration(concatenated(step, {key_step}));
      Grid block = grid;
      block[key] = chunks(key, key_step, keys);
      const size_t mark = emitter_.code().mark();
      emit_block(block, {.q = q, .queries = &queries, .is_first = key_step == 0}, running);
      emitter_.code().release(mark);
    }
    finish_queries(step, grid, running);
  }

  void emit_block(const Grid& grid, AttentionBlock block, const RunningSoftmax& running) {
    if (!problem_.mask_shape.empty()) block.mask = fetch_named(operand_name::mask, grid, mask_axes());
    const auto end_of = [&](size_t axis) {
      return grid.at(axis).spans.back().begin + grid.at(axis).spans.back().count;
    };
    if (!problem_.sees_all(grid[query].spans.front().begin, end_of(query), grid[key].spans.front().begin,
                           end_of(key))) {
      block.positions = {fetch_named(operand_name::query_positions, grid, {query}),
                         fetch_named(operand_name::key_positions, grid, {key})};
    }
    block.k = fetch_factor(Attention::k, grid);
    block.v = fetch_factor(Attention::v, grid);
    // The last tiles along the keys may have fewer, and then get instructions of their own.
    std::map<int64_t, std::vector<Span>> by_count;
    for (const Span& span : grid[key].spans) by_count[span.count].push_back(span);
    for (const auto& [keys, spans] : by_count) {
      Grid own_grid = grid;
      own_grid[key].spans = spans;
      AttentionBlock own = block;
      own.k.shape[key] = own.v.shape[key] = keys;
      if (own.positions) (*own.positions)[1].shape[key] = keys;
      if (own.mask) own.mask->shape[key] = std::min(own.mask->shape[key], keys);
      emitter_.use_tiles(tiles_in(own_grid));
      if (own.is_first) clear_padding(emitter_, own.q, column, problem_.block_inputs());
      clear_padding(emitter_, own.k, column, problem_.block_inputs());
      clear_padding(emitter_, own.v, key, problem_.block_inputs());
      const size_t mark = emitter_.code().mark();
      add_block(emitter_, problem_, own, running);
      emitter_.code().release(mark);
    }
  }

  /// Sends each tile's running softmax to the tiles that keep its columns. There they lie along the axis
  /// `key`.
  RunningSoftmax gathered(Grid from, Grid to, const RunningSoftmax& running) {
    from[key].extent = std::ssize(from[key].spans);
    for (int64_t part = 0; Span & span : from[key].spans) span = {part++, 1, span.tile};
    to[key] = whole_axis(from[key].extent);
    const auto gather = [&](const View& own, const Axes& axes) {
      View all = emitter_.scratch(*own.format, shape_in(to, axes));
      emitter_.code().send(redistribute(layout_in(from, axes, own), own.at.address, layout_in(to, axes, all),
                                        all.at.address, own.format->bytes()));
      return all;
    };
    return {gather(running.largest, first_axes(column)), gather(running.sum, first_axes(column)),
            gather(running.weighted, first_axes(count))};
  }

  void finish_queries(const Shape& step, const Grid& computing, RunningSoftmax running) {
    Grid keeping = computing;
    keeping[key] = result_grid_[key];
    keeping[column] = result_grid_[column];
    emitter_.use_tiles(tiles_in(keeping));
    if (blocking_.parts[key] > 1) {
      running = joined_softmax(emitter_, problem_, gathered(computing, keeping, running));
    }
    if (!emitter_.stores_results()) {
      View result = result_view(result_grid_, result_address());
      for (const size_t axis : {batch, head, member, query}) {
        result = result.sliced(axis, step[axis] * blocking_.chunk.at(axis), entries_of(keeping.at(axis)));
      }
      return normalize(emitter_, running, result);
    }
    View result = result_view(keeping, 0);
    result.at.address =
        emitter_.code().take("result buffer", element_count(result.shape), problem_.format).at.address;
    normalize(emitter_, running, result);
    emitter_.store_result(0, result_layout(), layout_in(keeping, axes_of(Attention::y), result), result);
  }

  const PlanRequest& request_;
  const AttentionProblem& problem_;
  const AttentionBlocking& blocking_;
  TileEmitter emitter_;
  std::array<int64_t, column> tile_strides_{};
  Shape steps_;
  int64_t blocks_ = 0;
  Grid result_grid_;
};

}  // namespace
}  // namespace attention_axis

Plan lower_attention(const PlanRequest& request, const AttentionProblem& problem,
                     const AttentionBlocking& blocking) {
  return attention_axis::AttentionEmitter(request, problem, blocking).plan();
}

}  // namespace tilesim
