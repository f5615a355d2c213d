#include "workloads/drivers/tile/vector/tile_emitter.hpp"

#include <algorithm>

#include "workloads/drivers/tile/vector/boxes.hpp"
#include "workloads/kernels/redistribute.hpp"

namespace tilesim {

Layout Part::of(Layout whole) const {
  for (const Cut& cut : cuts) whole = part_of(std::move(whole), cut.axis, cut.first, cut.count);
  return whole;
}

View Part::of(View whole) const {
  for (const Cut& cut : cuts) whole = whole.sliced(cut.axis, cut.first, entries_of(layout.axes[cut.axis]));
  return whole;
}

View TileEmitter::fetch(size_t input, const Layout& wanted) {
  const Format& format = *graph().type_of(op().operands[input]).format;
  const Typed buffer =
      code().fetch("input buffer", format, request_.layouts[input].value(), operand_address(input), wanted);
  return local_view(wanted, buffer.at.address, format);
}

void TileEmitter::deliver(size_t input, const Layout& wanted, const Address& buffer) {
  code().send(transfer_of(request_.layouts[input].value(), operand_address(input), wanted, buffer,
                          graph().type_of(op().result()).format->bytes()));
}

void TileEmitter::in_steps(const Layout& result, const std::function<void(const Part&)>& emit) {
  in_steps(result, first_axes(result.axes.size()), emit);
}

void TileEmitter::in_steps(const Layout& result, const std::vector<size_t>& axes,
                           const std::function<void(const Part&)>& emit) {
  const View whole = local_view(result, 0, formats::int8);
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
  Shape iteration(cuts.size());
  for (int64_t step = 0; step < element_count(counts); ++step) {
    int64_t rest = step;
    for (size_t cut = cuts.size(); cut-- > 0; rest /= counts[cut]) {
      iteration[cut] = rest % counts[cut];
      cuts[cut].first = iteration[cut] * cuts[cut].count;
    }
    if (!cuts.empty()) code().begin_iteration(iteration);
    emit_part(result, {cuts}, emit);
  }
}

void TileEmitter::emit_part(const Layout& result, Part part, const std::function<void(const Part&)>& emit) {
  part.layout = part.of(result);
  // A layout may have gaps, and a whole part can fall into one.
  const std::vector<LayoutAxis>& axes = part.layout.axes;
  if (std::any_of(axes.begin(), axes.end(), [](const LayoutAxis& axis) { return axis.spans.empty(); })) {
    return;
  }
  const Format& format = *graph().type_of(op().result()).format;
  const bool is_stored = request_.destination != Destination::sram;
  const size_t mark = code().mark();
  if (is_stored) {
    const Address buffer = code().take("result buffer", part.layout.elements_per_tile, format).at.address;
    part.result = local_view(part.layout, buffer, format);
  } else {
    part.result = part.of(local_view(result, result_address(), format));
  }
  emit(part);
  if (is_stored) {
    code().store(part.layout, part.result.at.address, format, stored_layout(request_, result),
                 result_address());
  }
  code().release(mark);
}

}  // namespace tilesim
