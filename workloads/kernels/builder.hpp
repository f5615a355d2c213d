#pragma once

#include <map>

#include "workloads/kernels/allocator.hpp"
#include "workloads/kernels/kernel.hpp"
#include "workloads/kernels/layout.hpp"
#include "workloads/kernels/overlap.hpp"

namespace tilesim {

/// Returns an operand with one axis, whose elements are contiguous from this address.
inline Typed row_at(const Address& address, const Format& format) {
  return {&format, {address, {format.bytes()}}};
}
/// Returns an operand with one axis, which repeats the element at this address.
inline Typed scalar_at(const Address& address, const Format& format) { return {&format, {address, {0}}}; }

/// Collects a kernel's instructions, and its scratch buffers with their lifetimes.
class KernelBuilder {
 public:
  /// With a tile count of zero the kernel is for the host, where a transfer becomes a copy.
  explicit KernelBuilder(int64_t tile_count) : tile_count_(tile_count) {}

  /// Adds a buffer that is in use until it is released. The iterations of a loop get the same buffers.
  Address take(const std::string& name, int64_t bytes);
  Typed take(const std::string& name, int64_t elements, const Format& format) {
    return row_at(take(name, buffer_bytes(elements, format)), format);
  }
  size_t mark() const { return taken_.size(); }
  /// Releases the buffers that were taken since the mark.
  void release(size_t mark);
  int64_t taken_bytes() const;
  /// Adds a buffer with an explicit lifetime, for a kernel whose buffers' lifetimes do not nest.
  Address allocate(const std::string& name, const Allocation& use);
  /// Adds the scratch of a kernel that is called in this stage.
  std::vector<Address> allocate_for(const Kernel& callee, int64_t stage);
  int64_t stage() const { return stage_; }

  /// What is emitted from now on belongs to this iteration of a nest of loops. A nest starts at all zeros.
  void begin_iteration(const Shape& iteration);
  void run(Operation operation, TileSet tiles = {});
  /// Inlines a kernel, whose loops go inside the current ones.
  void call(const Kernel& callee, const KernelArguments& arguments);
  /// Consecutive transfers share one sync of all tiles. A transfer without messages is left out.
  void send(Transfer transfer);
  void send(TransferDescriptor descriptor) { send(Transfer{.descriptor = std::move(descriptor)}); }
  /// Redistributes a tensor into a new buffer with the `wanted` layout, unless its layout already matches.
  Typed fetch(const std::string& name, const Format& format, const Layout& held, const Address& address,
              const Layout& wanted);
  /// Writes a part of a tensor to its place in DRAM. `whole` must have the part's axes. If DRAM has another
  /// axis innermost, each tile first transposes its shard.
  void store(Layout part, Address address, const Format& format, const Layout& whole,
             const Address& destination);

  /// Hands loads and stores to the DMA, rolls up the loops, and assigns the offsets of the scratch buffers.
  /// With `fetches_from_tiles`, the DMA also gets the transfers from operands in SRAM.
  Kernel finish(Overlap overlap = Overlap::none, bool fetches_from_tiles = false) &&;

 private:
  void add_dma(Overlap overlap, bool fetches_from_tiles);
  void place_scratch();

  int64_t tile_count_;
  Kernel kernel_;
  std::vector<Allocation> uses_;
  std::vector<size_t> taken_;
  /// The key has the name, after the number of buffers of that name that were in use.
  std::map<std::pair<size_t, std::string>, uint32_t> taken_before_;
  std::optional<uint32_t> store_staging_;
  std::vector<uint32_t> always_live_;
  int64_t stage_ = 0;  ///< Each release starts a new stage.
  int64_t nests_ = 0;
  std::vector<LoopRange> iteration_;  ///< The first entry counts the nests, so that iterations never descend.
  bool is_exchange_open_ = false;
};

}  // namespace tilesim
