#pragma once

#include "workloads/drivers/tile/matrix/windows.hpp"

namespace tilesim {

/// Holds one step's instructions. The transfers run first, and then the local instructions.
struct StepCode {
  std::vector<Transfer> transfers;
  std::vector<Instruction> local;

  void append_to(KernelBuilder& kernel) &&;
};

/// Moves one tensor from its current layout into the buffer that the matrix unit reads.
class OperandFeed {
 public:
  struct Addresses {
    Address tensor;
    Address staging;
    Address buffer;
    Address wide;
  };

  OperandFeed(const Source& source, const Feed& feed) : source_(source), feed_(feed) {}

  /// Returns the layout that the operand must have to be used in place.
  Layout layout_in_use(const Windows& windows) const;

  /// Returns whether the operand already has that layout, including its padding.
  bool is_in_place(const Windows& windows) const;

  void fetch(const Windows& windows, const Addresses& at, StepCode& code) const;

  /// Returns the address at which the matrix unit reads the operand after fetch().
  Address address_in_use(const Addresses& at) const;

 private:
  std::vector<Instruction> fills(const Windows& windows, const Address& address) const;

  const Source& source_;
  const Feed& feed_;
};

}  // namespace tilesim
