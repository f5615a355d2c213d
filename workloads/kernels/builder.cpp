#include "workloads/kernels/builder.hpp"

#include <algorithm>

#include "workloads/kernels/redistribute.hpp"

namespace tilesim {

namespace {

Copy as_copy(const TransferDescriptor& descriptor) {
  ensure(message_count(descriptor) == 1, "a tensor in DRAM is in one piece");
  const Message message = message_at(descriptor, 0);
  Copy copy{descriptor.element_bytes, {}, {message.source.offset}, {message.destination.offset}};
  for (const TransferAxis& axis : descriptor.axes) {
    copy.shape.push_back(axis.pieces.front().count);
    copy.source.strides.push_back(axis.source_stride);
    copy.destination.strides.push_back(axis.destination_stride);
  }
  return copy;
}

}  // namespace

Typed row_at(int64_t address, const Format& format) { return {&format, {address, {format.bytes()}}}; }

Typed scalar_at(int64_t address, const Format& format) { return {&format, {address, {0}}}; }

Typed CodeBuilder::take(const std::string& name, int64_t elements, const Format& format) {
  const NamedBytes buffer{name, buffer_bytes(elements, format)};
  largest_ = std::max(largest_, buffer);
  top_ += buffer.bytes;
  scratch_bytes_ = std::max(scratch_bytes_, top_ - bottom_);
  return row_at(top_ - buffer.bytes, format);
}

void CodeBuilder::send(Transfer transfer) {
  if (tile_count_ == 0) return run(as_copy(transfer.descriptor));
  if (code_.empty() || !std::holds_alternative<Transfer>(code_.back().operation)) {
    run(Sync(), all_tiles(tile_count_));
  }
  code_.push_back({std::move(transfer)});
}

Typed CodeBuilder::fetch(const std::string& name, const Format& format, const Layout& held, int64_t address,
                         const Layout& wanted) {
  if (matches_layout(held, wanted)) return row_at(address, format);
  send(redistribute(held, address, wanted, top_, format.bytes()));
  return take(name, wanted.elements_per_tile, format);
}

ScalarOperand ExpressionBuilder::read(const Typed& source) {
  map_.sources.push_back(source);
  return {ScalarOperand::Kind::source, map_.sources.size() - 1};
}

ScalarOperand ExpressionBuilder::apply(Function function, const Format& format,
                                       std::vector<ScalarOperand> arguments) {
  map_.ops.push_back({function, &format, std::move(arguments)});
  return {ScalarOperand::Kind::op, map_.ops.size() - 1};
}

Map ExpressionBuilder::into(const Typed& destination, const Shape& shape) const {
  Map map = map_;
  map.shape = shape;
  map.destination = destination;
  return map;
}

}  // namespace tilesim
