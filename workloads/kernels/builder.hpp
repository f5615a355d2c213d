#pragma once

#include "workloads/kernels/allocator.hpp"
#include "workloads/kernels/kernel.hpp"
#include "workloads/kernels/layout.hpp"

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

  /// Adds a buffer that is in use until it is released.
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
  Address allocate_for(const Kernel& callee, int64_t stage);
  int64_t stage() const { return stage_; }

  void run(Operation operation, const TileSet& tiles = {}) {
    kernel_.code.push_back({std::move(operation), tile_count_ > 0 ? tiles : TileSet()});
  }
  /// Consecutive transfers share one sync of all tiles.
  void send(Transfer transfer);
  void send(TransferDescriptor descriptor) { send(Transfer{.descriptor = std::move(descriptor)}); }
  /// Redistributes a tensor into a new buffer with the `wanted` layout, unless its layout already matches.
  Typed fetch(const std::string& name, const Format& format, const Layout& held, const Address& address,
              const Layout& wanted);
  std::vector<Instruction>& code() { return kernel_.code; }

  /// Assigns the offsets of the scratch buffers, and returns the kernel.
  Kernel finish() &&;

 private:
  int64_t tile_count_;
  Kernel kernel_;
  std::vector<Allocation> uses_;
  std::vector<size_t> taken_;
  int64_t stage_ = 0;  ///< Each release starts a new stage.
};

}  // namespace tilesim
