#pragma once

#include "workloads/kernels/allocator.hpp"
#include "workloads/kernels/kernel.hpp"
#include "workloads/kernels/layout.hpp"

namespace tilesim {

/// Returns the elements from this address on, side by side, as an operand with one axis.
inline Typed row_at(const Address& address, const Format& format) {
  return {&format, {address, {format.bytes()}}};
}
/// Returns one element as an operand with one axis, which repeats it.
inline Typed scalar_at(const Address& address, const Format& format) { return {&format, {address, {0}}}; }

/// Collects a kernel's instructions, and its scratch buffers with the times at which they are in use.
class KernelBuilder {
 public:
  /// Without tiles the kernel is for the host, where a transfer is a copy.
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
  /// Adds a buffer for a kernel that numbers its own stages, because its buffers' uses do not nest.
  Address allocate(const std::string& name, const Allocation& use);
  /// Adds the scratch of a kernel that is called in this stage.
  Address allocate_for(const Kernel& callee, int64_t stage);
  int64_t stage() const { return stage_; }

  void run(Operation operation, const TileSet& tiles = {}) {
    kernel_.code.push_back({std::move(operation), tile_count_ > 0 ? tiles : TileSet()});
  }
  /// Transfers that follow each other directly share one sync of all tiles.
  void send(Transfer transfer);
  void send(TransferDescriptor descriptor) { send(Transfer{.descriptor = std::move(descriptor)}); }
  /// Brings the elements that `wanted` asks for into a new buffer, unless they have that layout already.
  Typed fetch(const std::string& name, const Format& format, const Layout& held, const Address& address,
              const Layout& wanted);
  std::vector<Instruction>& code() { return kernel_.code; }

  /// Lays out the scratch.
  Kernel finish() &&;

 private:
  int64_t tile_count_;
  Kernel kernel_;
  std::vector<Allocation> uses_;
  std::vector<size_t> taken_;
  int64_t stage_ = 0;  ///< Each release starts the next.
};

}  // namespace tilesim
