#include "workloads/kernels/builder.hpp"

#include <algorithm>

#include "workloads/kernels/redistribute.hpp"

namespace tilesim {

namespace {

Copy as_copy(const TransferDescriptor& descriptor) {
  ensure(message_count(descriptor) == 1, "a tensor in DRAM is in one piece");
  const Message message = message_at(descriptor, 0);
  Copy copy{descriptor.element_bytes,
            {},
            {{message.source.offset, descriptor.source_address.base}},
            {{message.destination.offset, descriptor.destination_address.base}}};
  for (const TransferAxis& axis : descriptor.axes) {
    copy.shape.push_back(axis.pieces.front().count);
    copy.source.strides.push_back(axis.source_stride);
    copy.destination.strides.push_back(axis.destination_stride);
  }
  return copy;
}

}  // namespace

Address KernelBuilder::allocate(const std::string& name, const Allocation& use) {
  uses_.push_back(use);
  kernel_.largest_buffer =
      std::max(kernel_.largest_buffer, kernel_.scratch.emplace_back(NamedBytes{name, use.bytes}));
  return {0, {Symbol::Kind::scratch, static_cast<uint32_t>(uses_.size() - 1)}};
}

Address KernelBuilder::allocate_for(const Kernel& callee, int64_t stage) {
  const NamedBytes largest = std::max(callee.largest_buffer, kernel_.largest_buffer);
  const Address address = allocate("buffers of the products", {callee.scratch_bytes, stage, stage});
  kernel_.largest_buffer = largest;
  return address;
}

Address KernelBuilder::take(const std::string& name, int64_t bytes) {
  taken_.push_back(uses_.size());
  return allocate(name, {bytes, stage_, stage_});
}

void KernelBuilder::release(size_t mark) {
  for (; taken_.size() > mark; taken_.pop_back()) uses_[taken_.back()].last_use = stage_;
  ++stage_;
}

int64_t KernelBuilder::taken_bytes() const {
  int64_t bytes = 0;
  for (const size_t buffer : taken_) bytes += uses_[buffer].bytes;
  return bytes;
}

Kernel KernelBuilder::finish() && {
  release(0);
  kernel_.scratch_offsets = assign_in_order(uses_);
  kernel_.scratch_bytes = top_of(uses_, kernel_.scratch_offsets);
  return std::move(kernel_);
}

void KernelBuilder::send(Transfer transfer) {
  if (tile_count_ == 0) return run(as_copy(transfer.descriptor));
  if (kernel_.code.empty() || !std::holds_alternative<Transfer>(kernel_.code.back().operation)) {
    run(Sync(), all_tiles(tile_count_));
  }
  kernel_.code.push_back({std::move(transfer)});
}

Typed KernelBuilder::fetch(const std::string& name, const Format& format, const Layout& held,
                           const Address& address, const Layout& wanted) {
  if (matches_layout(held, wanted)) return row_at(address, format);
  Typed buffer = take(name, wanted.elements_per_tile, format);
  send(redistribute(held, address, wanted, buffer.at.address, format.bytes()));
  return buffer;
}

}  // namespace tilesim
