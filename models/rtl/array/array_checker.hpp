#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "isa/convolve.hpp"

namespace tilesim {

/// Holds what the RTL reads and writes during one int8 job to the model. Throws an RtlFailure at the first
/// difference.
class ArrayChecker {
 public:
  /// Has the model write the job's results, which the RTL must then write again. Without memory, only where
  /// the RTL reads and writes is checked.
  ArrayChecker(const Convolve& work, std::byte* memory);

  void read(bool is_filter, int64_t address, int64_t bytes, std::byte* data) const;
  void write(int64_t address, int64_t bytes, const std::byte* data);
  /// At the interrupt.
  void finish() const;

  int64_t compared() const { return compared_; }

 private:
  /// Which result lies there, its operands, and the model's value.
  std::string describe(int64_t address) const;

  Convolve work_;
  std::byte* memory_;
  ByteRange inputs_, filters_, results_;
  std::vector<int64_t> addresses_;  ///< Of the results, in the order of the operand's axes.
  std::vector<bool> is_due_;        ///< For each word of `results_`.
  int64_t compared_ = 0;
};

}  // namespace tilesim
