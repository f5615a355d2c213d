#include "workloads/kernels/builder.hpp"

#include <algorithm>

#include "isa/loops.hpp"
#include "workloads/kernels/redistribute.hpp"
#include "workloads/kernels/rolling.hpp"
#include "workloads/kernels/view.hpp"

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

Address scratch_address(uint32_t index) { return {0, {Symbol::Kind::scratch, index}}; }

bool is_dma_load(const Instruction& instruction) {
  const Transfer* transfer = as_dma(instruction.operation);
  return transfer != nullptr && transfer->is_in_dram(Side::source) &&
         buffer_of(*transfer).kind == Symbol::Kind::scratch;
}

}  // namespace

Address KernelBuilder::allocate(const std::string& name, const Allocation& use) {
  uses_.push_back(use);
  kernel_.scratch.push_back({name});
  return scratch_address(uses_.size() - 1);
}

std::vector<Address> KernelBuilder::allocate_for(const Kernel& callee, int64_t stage) {
  std::vector<Address> addresses;
  addresses.reserve(callee.scratch.size());
  for (const auto& [name, bytes] : callee.scratch) addresses.push_back(allocate(name, {bytes, stage, stage}));
  return addresses;
}

Address KernelBuilder::take(const std::string& name, int64_t bytes) {
  const auto has_the_name = [&](size_t buffer) { return kernel_.scratch[buffer].name == name; };
  const auto [entry, is_new] = taken_before_.try_emplace(
      {std::count_if(taken_.begin(), taken_.end(), has_the_name), name}, uses_.size());
  if (is_new) allocate(name, {0, stage_, stage_});
  Allocation& use = uses_[taken_.emplace_back(entry->second)];
  use.bytes = std::max(use.bytes, bytes);
  return scratch_address(entry->second);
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

void KernelBuilder::begin_iteration(const Shape& iteration) {
  const bool starts_nest = std::count(iteration.begin(), iteration.end(), 0) == std::ssize(iteration);
  nests_ += starts_nest ? 1 : 0;
  iteration_ = only_in(concatenated({nests_ - 1}, iteration));
  is_exchange_open_ = false;
}

void KernelBuilder::run(Operation operation, TileSet tiles) {
  kernel_.code.push_back(
      {std::move(operation), tile_count_ > 0 ? std::move(tiles) : TileSet(), 0, iteration_});
  is_exchange_open_ = false;
}

void KernelBuilder::call(const Kernel& callee, const KernelArguments& arguments) {
  std::vector<Instruction> code;
  bind_kernel(callee, arguments, code);
  const std::vector<LoopRange> outer = iteration_;
  for (Instruction& instruction : has_loops(code) ? unrolled(code) : std::move(code)) {
    instruction.loops.insert(instruction.loops.begin(), outer.begin(), outer.end());
    iteration_ = kernel_.code.emplace_back(std::move(instruction)).loops;
  }
  is_exchange_open_ = false;
}

void KernelBuilder::send(Transfer transfer) {
  if (tile_count_ == 0) return run(as_copy(transfer.descriptor));
  if (message_count(transfer.descriptor) == 0) return;
  // A store has an exchange of its own, because it may read what the transfers before it bring.
  const bool is_store = transfer.is_in_dram(Side::destination);
  if (!is_exchange_open_ || is_store) run(Sync(), all_tiles(tile_count_));
  run(std::move(transfer));
  is_exchange_open_ = !is_store;
}

Typed KernelBuilder::fetch(const std::string& name, const Format& format, const Layout& held,
                           const Address& address, const Layout& wanted) {
  if (matches_layout(held, wanted)) return row_at(address, format);
  Typed buffer = take(name, wanted.elements_per_tile, format);
  send(transfer_of(held, address, wanted, buffer.at.address, format.bytes()));
  return buffer;
}

void KernelBuilder::store(Layout part, Address address, const Format& format, const Layout& whole,
                          const Address& destination) {
  const View from = local_view(part, address, format);
  const std::vector<size_t> order = local_view(whole, 0, format).memory_order();
  const auto innermost =
      std::find_if(order.rbegin(), order.rend(), [&](size_t axis) { return whole.axes[axis].extent > 1; });
  if (innermost != order.rend() && part.axes[*innermost].stride != 1 && from.shape[*innermost] > 1) {
    if (!store_staging_) {
      store_staging_ = always_live_.emplace_back(allocate("staging buffer of the result", {}).base.index);
    }
    compact(part, order);
    int64_t& bytes = uses_[*store_staging_].bytes;
    bytes = std::max(bytes, buffer_bytes(part.elements_per_tile, format));
    address = scratch_address(*store_staging_);
    run(Copy{format.bytes(), permuted(from.shape, order), from.permuted(order).at,
             local_view(part, address, format).permuted(order).at},
        tiles_of(part));
  }
  send(transfer_of(part, address, whole, destination, format.bytes()));
}

Kernel KernelBuilder::finish(Overlap overlap, bool fetches_from_tiles) && {
  release(0);
  std::vector<Instruction>& code = kernel_.code;
  if (overlap != Overlap::none) add_dma(overlap, fetches_from_tiles);
  // The leading loads stay outside the loops, so that they can move to an earlier operator.
  const auto rest = std::find_if_not(code.begin(), code.end(), is_dma_load);
  kernel_.leading_loads = rest - code.begin();
  std::vector<Instruction> body =
      rolled({std::make_move_iterator(rest), std::make_move_iterator(code.end())});
  code.resize(kernel_.leading_loads);
  std::move(body.begin(), body.end(), std::back_inserter(code));
  place_scratch();
  return std::move(kernel_);
}

void KernelBuilder::add_dma(Overlap overlap, bool fetches_from_tiles) {
  std::vector<Instruction>& code = kernel_.code;
  if (overlap == Overlap::double_buffers) {
    alternate_buffers(code, fetches_from_tiles, [&](const Symbol& buffer) {
      return allocate("second " + kernel_.scratch[buffer.index].name, Allocation(uses_[buffer.index])).base;
    });
  }
  // A transfer in flight outlasts its stage, so no other buffer may share its bytes.
  for (const Instruction& instruction : code) {
    if (!suits_dma(instruction.operation, fetches_from_tiles)) continue;
    const Symbol buffer = buffer_of(std::get<Transfer>(instruction.operation));
    if (buffer.kind == Symbol::Kind::scratch) always_live_.push_back(buffer.index);
  }
  code = with_dma(std::move(code), fetches_from_tiles);
}

void KernelBuilder::place_scratch() {
  std::vector<size_t> order;
  for (const Instruction& load : std::span(kernel_.code).first(kernel_.leading_loads)) {
    order.push_back(always_live_.emplace_back(buffer_of(std::get<Transfer>(load.operation)).index));
    kernel_.landing_bytes += uses_[order.back()].bytes;
  }
  int64_t last_stage = 0;
  for (size_t buffer = 0; buffer < uses_.size(); ++buffer) {
    if (std::count(order.begin(), order.end(), buffer) == 0) order.push_back(buffer);
    last_stage = std::max(last_stage, uses_[buffer].last_use);
    kernel_.scratch[buffer].bytes = uses_[buffer].bytes;
    kernel_.largest_buffer = std::max(kernel_.largest_buffer, kernel_.scratch[buffer]);
  }
  for (const uint32_t buffer : always_live_) uses_[buffer] = {uses_[buffer].bytes, 0, last_stage};
  kernel_.scratch_offsets = assign_in_order(uses_, order);
  kernel_.scratch_bytes = top_of(uses_, kernel_.scratch_offsets);
}

}  // namespace tilesim
