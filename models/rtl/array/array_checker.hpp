#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "isa/convolve.hpp"

namespace tilesim {

/// Checks the RTL's reads and writes in one job against the model. A difference throws an RtlFailure.
class ArrayChecker {
 public:
  /// Runs the model to write the job's results, which the RTL must then write again. If `memory` is null,
  /// only the addresses that the RTL reads and writes are checked.
  ArrayChecker(const Convolve& work, std::byte* memory);

  void read(bool is_filter, int64_t address, int64_t bytes, std::byte* data) const;
  void write(int64_t address, int64_t bytes, const std::byte* data);
  /// Checks, at the interrupt, that the RTL has written every result.
  void finish() const;

  int64_t compared() const { return compared_; }

 private:
  /// Describes the result at `address`: its coordinates, its operands and the model's value.
  std::string describe(int64_t address) const;

  Convolve work_;
  std::byte* memory_;
  int64_t result_bytes_;
  ByteRange inputs_, filters_, results_;
  std::vector<int64_t> addresses_;  ///< The results' addresses are listed in the order of the result's axes.
  std::vector<bool> is_due_;        ///< Each element of `results_` has a flag, set until the RTL writes it.
  int64_t compared_ = 0;
};

}  // namespace tilesim
