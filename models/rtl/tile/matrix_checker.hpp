#pragma once

#include <cstddef>
#include <deque>
#include <span>
#include <unordered_map>
#include <vector>

#include "isa/accesses.hpp"
#include "models/rtl/units/unit_case.hpp"

namespace tilesim {

/// Stands for SRAM during one matrix instruction, and holds each partial that the RTL writes in each pass to
/// the scalar definition. A difference throws an RtlFailure.
class MatrixChecker {
 public:
  MatrixChecker(const Matrix& matrix, const MacRecord& mac, std::byte* sram);

  /// From now on, the RTL owes the partials of this pass, after those of the passes before.
  void expect(const Matrix& pass);
  void read(const Access& operand, int64_t address, std::span<std::byte> data) const;
  void write(int64_t address, std::span<const std::byte> data);
  /// Checks that the RTL owes nothing.
  void finish() const;

  /// Returns the number of partials that were right.
  int64_t compared() const { return compared_; }

 private:
  /// A debt is one partial of one pass, with the addresses of its operands.
  struct Debt {
    int64_t inputs;
    int64_t weights;
    int log2_scale;
    bool accumulates;
  };

  UnitCase case_of(int64_t address, const Debt& debt) const;

  const Matrix& matrix_;
  const MacRecord& mac_;
  std::byte* sram_;
  std::unordered_map<int64_t, std::deque<Debt>> debts_;  ///< The key is the partial's address.
  int64_t compared_ = 0;
};

}  // namespace tilesim
