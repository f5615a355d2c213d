#include "workloads/drivers/common/reindex.hpp"

#include <algorithm>
#include <utility>

#include "workloads/drivers/tile/vector/boxes.hpp"
#include "workloads/drivers/tile/vector/strategy.hpp"

namespace tilesim {
namespace {

/// Returns an axis that maps the input's indices to the entries of the result's axis that the runs fill.
LayoutAxis wanted_along(const LayoutAxis& result, const std::vector<IndexRun>& runs, int64_t inputs) {
  LayoutAxis wanted{inputs, result.stride, runs.size() == 1 ? std::max<int64_t>(runs.front().step, 1) : 1};
  for (const Span& span : result.spans) {
    for (const IndexRun& run : runs) {
      const int64_t end = std::min(span.begin + span.count, run.destination + run.count);
      for (int64_t index = std::max(span.begin, run.destination); index < end;) {
        // A run that goes backwards or repeats an index needs a span for each entry.
        const int64_t count = run.step == wanted.step ? end - index : 1;
        append_span(wanted, {run.source + (index - run.destination) * run.step, count, span.tile,
                             span.offset + (index - span.begin) * result.stride});
        index += count;
      }
    }
  }
  return wanted;
}

void emit_runs(TileEmitter& emitter, const Part& part) {
  const Layout& result = part.layout;
  if (const std::optional<double> value = gap_value(emitter.op())) {
    emitter.use_tiles(tiles_of(result));
    emitter.fill(part.result, *value);
  }
  for (size_t input = 0; input < emitter.op().inputs().size(); ++input) {
    const Shape& shape = emitter.graph().type_of(emitter.op().operands[input]).shape;
    const auto runs = index_runs(emitter.graph(), emitter.op(), input);
    Layout wanted = result;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      wanted.axes[axis] = wanted_along(result.axes[axis], runs[axis], shape[axis]);
    }
    emitter.deliver(input, wanted, part.result.at.address);
  }
}

Layout with_axes(Layout layout, const std::vector<size_t>& axes) {
  const std::vector<LayoutAxis> before = layout.axes;
  for (size_t axis = 0; axis < axes.size(); ++axis) layout.axes[axis] = before[axes[axis]];
  return layout;
}

/// Returns the transposed tensor's layout over the same bytes, or nothing if its shards do not allow one.
std::optional<Layout> transposed(const Layout& whole, const Shape& shape, const std::vector<size_t>& order) {
  // Axes that stay neighbours move as one group. `groups` holds each group's size, and `places` holds its
  // position in the result.
  std::vector<size_t> moved = order;
  std::erase_if(moved, [&](size_t axis) { return shape[axis] == 1; });
  Shape groups{1};
  std::vector<int64_t> places{-1};
  for (int64_t previous = -1; const size_t axis : first_axes(shape.size())) {
    if (shape[axis] == 1) continue;
    const int64_t place = std::find(moved.begin(), moved.end(), axis) - moved.begin();
    if (place != std::exchange(previous, place) + 1) {
      groups.push_back(1);
      places.push_back(place);
    }
    groups.back() *= shape[axis];
  }
  const Layout held = split_along(whole, groups);
  const std::optional<std::vector<size_t>> owners = owning_axes(held, groups);
  if (!owners) return std::nullopt;
  std::vector<size_t> axes = first_axes(held.axes.size());
  std::stable_sort(axes.begin(), axes.end(),
                   [&](size_t a, size_t b) { return places[(*owners)[a]] < places[(*owners)[b]]; });
  return with_axes(held, axes);
}

/// Returns the layout of the result over the operand's own bytes, if there is one in the right memory.
std::optional<Layout> as_view(const PlanRequest& request) {
  const Layout& held = request.layouts.front().value();
  if (request.destination != (held.in_dram ? Destination::dram : Destination::sram)) return std::nullopt;
  if (request.op.is<ReshapeAttributes>()) return held;
  const auto* transpose = request.op.find<TransposeAttributes>();
  if (transpose == nullptr) return std::nullopt;
  return transposed(held, request.graph.type_of(request.op.operands.front()).shape, transpose->order);
}

/// The result's axis i is the operand's axis order[i]. A reshape keeps the operand's axes.
Strategy moving(const Layout& operand, const std::vector<size_t>& order) {
  const Layout result = with_axes(operand, order);
  return {result, [=](TileEmitter& emitter) {
            emitter.in_steps(result, [&](const Part& part) {
              emitter.deliver(0, with_axes(part.layout, inverse_order(order)), part.result.at.address);
            });
          }};
}

}  // namespace

// Each part is sent straight to its place. That is a contiguous piece of a shard, which has no gaps.
std::vector<Strategy> reindex_strategies(const PlanRequest& request) {
  if (const std::optional<Layout> view = as_view(request)) return {{*view, {}, 0}};
  const Shape& shape = request.graph.type_of(request.op.operands.front()).shape;
  const TensorType& type = request.graph.type_of(request.op.result());
  const std::vector<size_t> order = memory_order(request.layouts.front().value(), shape);
  const auto* transpose = request.op.find<TransposeAttributes>();
  std::vector<Strategy> strategies;
  for (const int64_t tiles : tile_counts_for(type, request.arch.tiles.count)) {
    if (request.op.is<ReshapeAttributes, TransposeAttributes>()) {
      strategies.push_back(moving(distribute(shape, order, tiles),
                                  transpose != nullptr ? transpose->order : first_axes(shape.size())));
      continue;
    }
    const Layout result = distribute(type.shape, order, tiles);
    strategies.push_back({result, [=](TileEmitter& emitter) {
                            emitter.in_steps(result, [&](const Part& part) { emit_runs(emitter, part); });
                          }});
  }
  return strategies;
}

}  // namespace tilesim
