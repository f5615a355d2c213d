#include "workloads/drivers/tile/vector/tile_emitter.hpp"

#include <algorithm>

#include "models/cost/vector_cost.hpp"
#include "workloads/drivers/tile/vector/boxes.hpp"
#include "workloads/kernels/redistribute.hpp"

namespace tilesim {
namespace {

/// Returns the layout in which a tensor should arrive, for its tiles to transpose it, if `wanted` has another
/// axis innermost. The exchange would move it an element at a time.
std::optional<Layout> arrival_layout(const Layout& held, Layout wanted) {
  constexpr int64_t shortest_run = 4;
  constexpr int64_t fewest_elements = 256;
  const auto has_runs = [](const LayoutAxis& axis) {
    return axis.stride == 1 && entries_of(axis) >= shortest_run;
  };
  if (wanted.elements_per_tile < fewest_elements ||
      std::none_of(held.axes.begin(), held.axes.end(), has_runs)) {
    return std::nullopt;
  }
  const std::vector<size_t> order = memory_order(held, extents_of(wanted));
  const LayoutAxis& innermost = wanted.axes[order.back()];
  if (innermost.stride == 1 || innermost.step != 1 || entries_of(innermost) < shortest_run) {
    return std::nullopt;
  }
  compact(wanted, order);
  return wanted;
}

}  // namespace

Layout Part::of(Layout whole) const {
  for (const Cut& cut : cuts) whole = part_of(std::move(whole), cut.axis, cut.first, cut.count);
  return whole;
}

View Part::of(View whole) const {
  for (const Cut& cut : cuts) whole = whole.sliced(cut.axis, cut.first, entries_of(layout.axes[cut.axis]));
  return whole;
}

View TileEmitter::fetch(size_t input, const Layout& wanted) {
  const Format& format = *graph().stored_type_of(op().operands[input]).format;
  return matches_layout(layout_of(input), wanted) ? local_view(wanted, operand_address(input), format)
                                                  : copy_of(input, wanted);
}

View TileEmitter::buffer_for(const std::string& name, const Layout& layout, const Format& format) {
  return local_view(layout, code().take(name, layout.elements_per_tile, format).at.address, format);
}

View TileEmitter::copy_of(size_t input, const Layout& wanted, const std::string& name) {
  const Format& format = *graph().stored_type_of(op().operands[input]).format;
  View buffer = buffer_for(name, wanted, format);
  const std::optional<Layout> arrival = arrival_layout(layout_of(input), wanted);
  if (!arrival) {
    deliver(input, wanted, buffer.at.address);
    return buffer;
  }
  const std::vector<size_t> order = buffer.memory_order();
  const View staged = buffer_for("staging " + name, *arrival, format).permuted(order);
  deliver(input, *arrival, staged.at.address);
  code().run(Copy{format.bytes(), staged.shape, staged.at, buffer.permuted(order).at}, tiles_of(wanted));
  return buffer;
}

void TileEmitter::fold(Function function, const View& from, const View& to) {
  Reduce in_lanes = reduction_of(function, from, to, from.memory_order());
  in_lanes.lanes = fastest_lanes(request_.arch.tiles, in_lanes);
  if (in_lanes.lanes == 1) return reduce(function, from, to);
  run(std::move(in_lanes));
}

void TileEmitter::deliver(size_t input, const Layout& wanted, const Address& buffer) {
  code().send(transfer_of(layout_of(input), operand_address(input), wanted, buffer,
                          graph().stored_type_of(op().operands[input]).format->bytes()));
}

void TileEmitter::in_steps(const Layout& result, const std::function<void(const Part&)>& emit) {
  in_steps(result, first_axes(result.axes.size()), emit);
}

void TileEmitter::in_steps(const Layout& result, const std::vector<size_t>& axes,
                           const std::function<void(const Part&)>& emit) {
  for_each_part(result, axes, [&](Part part) {
    part.result = result_view(0, result, part);
    emit(part);
    if (stores_results()) store_result(0, result, part.layout, part.result);
  });
}

void TileEmitter::for_each_part(const Layout& layout, const std::vector<size_t>& axes,
                                const std::function<void(const Part&)>& emit) {
  const View whole = local_view(layout, 0, formats::int8);
  std::vector<Part::Cut> cuts;
  Shape counts;
  int64_t steps_left = steps_;
  for (const size_t axis : whole.memory_order()) {
    if (steps_left == 1 || whole.shape[axis] == 1 || std::count(axes.begin(), axes.end(), axis) == 0) {
      continue;
    }
    cuts.push_back({axis, 0, ceil_div(whole.shape[axis], steps_left)});
    counts.push_back(ceil_div(whole.shape[axis], cuts.back().count));
    steps_left = ceil_div(steps_left, whole.shape[axis]);
  }
  emitted_steps_ = std::max(emitted_steps_, element_count(counts));
  Shape iteration(cuts.size());
  for (int64_t step = 0; step < element_count(counts); ++step) {
    int64_t rest = step;
    for (size_t cut = cuts.size(); cut-- > 0; rest /= counts[cut]) {
      iteration[cut] = rest % counts[cut];
      cuts[cut].first = iteration[cut] * cuts[cut].count;
    }
    if (!cuts.empty()) code().begin_iteration(iteration);
    Part part{cuts};
    part.layout = part.of(layout);
    // A layout may have gaps, and a whole part can fall into one.
    const auto is_empty = [](const LayoutAxis& axis) { return axis.spans.empty(); };
    if (std::any_of(part.layout.axes.begin(), part.layout.axes.end(), is_empty)) continue;
    const size_t mark = code().mark();
    emit(part);
    code().release(mark);
  }
}

View TileEmitter::result_view(size_t result, const Layout& whole, const Part& part) {
  const Format& format = *graph().stored_type_of(op().results[result]).format;
  if (!stores_results()) return part.of(local_view(whole, result_address(result), format));
  return buffer_for("result buffer", part.layout, format);
}

void TileEmitter::store_result(size_t result, const Layout& whole, const Layout& part, const View& buffer) {
  code().store(part, buffer.at.address, *buffer.format, stored_layout(request_, whole),
               result_address(result));
}

}  // namespace tilesim
