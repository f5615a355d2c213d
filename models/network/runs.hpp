#pragma once

#include <functional>

#include "isa/transfer.hpp"

namespace tilesim {

/// The innermost axes of a transfer descriptor that are contiguous on both sides make up its runs. If a run
/// of n bytes weighs run_weight(n), a message weighs the product of a factor for each axis and a common one.
class Runs {
 public:
  using Weight = std::function<int64_t(int64_t bytes)>;

  Runs(const TransferDescriptor& descriptor, Weight run_weight);

  /// Returns the factor of a piece with so many steps.
  int64_t factor(size_t axis, int64_t steps) const {
    if (axis == outermost_) return run_weight_(steps * inner_bytes_);
    return axis < outermost_ ? steps : 1;
  }
  int64_t common_factor() const { return outermost_ == rank_ ? run_weight_(inner_bytes_) : 1; }

 private:
  Weight run_weight_;
  size_t rank_;
  size_t outermost_;     ///< It equals the rank if no axis is contiguous and each element is a run.
  int64_t inner_bytes_;  ///< One step along the outermost axis covers this many bytes.
};

}  // namespace tilesim
