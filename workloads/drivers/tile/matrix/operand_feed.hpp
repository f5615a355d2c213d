#pragma once

#include "workloads/drivers/tile/matrix/windows.hpp"

namespace tilesim {

/// The instructions of one step, by when they run.
struct StepCode {
  std::vector<Instruction> transfers;
  std::vector<Instruction> local;

  /// Skips a movement without messages, which a window that is all padding gives.
  void add_transfer(Transfer transfer);
  /// With a sync of all tiles before the transfers, if there are any.
  void append_to(std::vector<Instruction>& program, int64_t tile_count) &&;
};

/// Brings one factor from where it lies into the buffer that the matrix unit reads.
class OperandFeed {
 public:
  struct Addresses {
    Address tensor;
    Address staging;
    Address buffer;
    Address wide;
  };

  OperandFeed(const Source& source, const Feed& feed, const MatrixOperand& operand, const AxisOrder& order)
      : source_(source), feed_(feed), operand_(operand), order_(order) {}

  /// Where the factor has to lie to be used in place.
  Layout layout_in_use(const Windows& windows) const;

  /// Whether it lies so already, padding included.
  bool is_in_place(const Windows& windows) const;

  void fetch(const Windows& windows, const Addresses& at, StepCode& code) const;

  /// Where the matrix unit finds it after fetch().
  Address address_in_use(const Addresses& at) const;

 private:
  std::vector<Instruction> fills(const Windows& windows, const Address& address) const;

  const Source& source_;
  const Feed& feed_;
  const MatrixOperand& operand_;
  const AxisOrder& order_;
};

}  // namespace tilesim
