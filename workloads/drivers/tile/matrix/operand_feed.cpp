#include "workloads/drivers/tile/matrix/operand_feed.hpp"

#include "workloads/kernels/redistribute.hpp"

namespace tilesim {

void StepCode::append_to(KernelBuilder& kernel) && {
  for (Transfer& transfer : transfers) kernel.send(std::move(transfer));
  for (Instruction& instruction : local) {
    kernel.run(std::move(instruction.operation), std::move(instruction.tiles));
  }
}

Layout OperandFeed::layout_in_use(const Windows& windows) const {
  Layout layout = layout_of(windows, source_.operand.view, feed_.box);
  layout.zero_padded = !fills(windows, 0).empty();
  return layout;
}

bool OperandFeed::is_in_place(const Windows& windows) const {
  if (feed_.fetches > 1 || source_.layout.elements_per_tile < feed_.box.elements) return false;
  const Layout wanted = layout_in_use(windows);
  return wanted.zero_padded ? wanted == source_.layout && source_.padding_byte == 0
                            : matches_layout(source_.layout, wanted);
}

std::vector<Instruction> OperandFeed::fills(const Windows& windows, const Address& address) const {
  const Box& box = feed_.box;
  const int64_t bytes = source_.format->bytes();
  std::vector<Instruction> code = padding_fills(windows, box, source_.buffer_order, address, bytes);
  for (Instruction& fill : code) std::get<Fill>(fill.operation).byte = source_.padding_byte;
  // Packed weights have a gap after each output channel's taps.
  const int64_t used = box.sizes[Axis::row] * box.strides[Axis::row];
  const int64_t pitch = box.strides[Axis::out];
  if (source_.is_weights && !source_.table && pitch > used) {
    code.push_back(
        {Fill{bytes, {box.elements / pitch, pitch - used}, {address + used * bytes, {pitch * bytes, bytes}}},
         tiles_of(windows)});
  }
  return code;
}

void OperandFeed::fetch(const Windows& windows, const Addresses& at, StepCode& code) const {
  const int64_t bytes = source_.format->bytes();
  const bool staged = feed_.route == Route::staged;
  if (feed_.route != Route::in_place) {
    const Box arrival = staged ? dense_box(feed_.fetched, source_.order) : feed_.box;
    code.transfers.push_back(transfer_of(source_.layout, at.tensor,
                                         layout_of(windows, source_.operand.view, arrival),
                                         staged ? at.staging : at.buffer, bytes));
    if (staged) {
      code.local.push_back({Copy{bytes,
                                 ordered(feed_.fetched, source_.buffer_order),
                                 {at.staging, ordered(arrival.strides, source_.buffer_order, bytes)},
                                 {at.buffer, ordered(feed_.box.strides, source_.buffer_order, bytes)}},
                            tiles_of(windows)});
    }
    for (Instruction& fill : fills(windows, at.buffer)) code.local.push_back(std::move(fill));
  }
  if (source_.is_widened()) {
    const Address narrow = feed_.route == Route::in_place ? at.tensor : at.buffer;
    code.local.push_back(
        {Cast{source_.format, source_.unit_format, feed_.box.elements, narrow, at.wide}, tiles_of(windows)});
  }
}

Address OperandFeed::address_in_use(const Addresses& at) const {
  if (source_.is_widened()) return at.wide;
  return feed_.route == Route::in_place ? at.tensor : at.buffer;
}

}  // namespace tilesim
