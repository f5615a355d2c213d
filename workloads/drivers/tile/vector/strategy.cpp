#include "workloads/drivers/tile/vector/strategy.hpp"

#include "workloads/drivers/tile/vector/boxes.hpp"
#include "workloads/kernels/redistribute.hpp"

namespace tilesim {

View TileEmitter::fetch(size_t input, const Layout& wanted) {
  const Format& format = *graph().type_of(op().inputs[input]).format;
  return local_view(
      wanted,
      code().fetch("input buffer", format, held_[input], bindings_.operands[input], wanted).at.address,
      format);
}

void TileEmitter::deliver(size_t input, const Layout& wanted) {
  code().send(redistribute(held_[input], bindings_.operands[input], wanted, bindings_.result,
                           graph().type_of(op().result).format->bytes()));
}

void TileEmitter::in_steps(const Layout& result, size_t axis, int64_t steps,
                           const std::function<void(int64_t, const View&)>& emit) {
  const View whole = this->result(result);
  const int64_t entries = whole.shape[axis];
  const int64_t chunk = ceil_div(entries, steps);
  for (int64_t first = 0; first < entries; first += chunk) {
    const int64_t mark = code().mark();
    emit(first, whole.sliced(axis, first, std::min(chunk, entries - first)));
    code().release(mark);
  }
}

View TileEmitter::result(const Layout& layout) const {
  return local_view(layout, bindings_.result, *graph().type_of(op().result).format);
}

}  // namespace tilesim
