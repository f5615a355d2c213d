#pragma once

#include <cstdint>
#include <vector>

#include "models/rtl/units/unit_case.hpp"

namespace tilesim {

/// Seeded cases that a unit takes, with any of its settings.
class CaseMaker {
 public:
  CaseMaker(const RtlUnit& unit, uint64_t key) : unit_(unit), key_(key) {}

  /// All its operands are zero, and so is its scale.
  UnitCase blank();
  /// Aimed at ties, at the ends of the ranges, at cancellation, or at what is not finite.
  UnitCase corner();
  UnitCase random();

 private:
  int64_t between(int64_t lowest, int64_t highest);
  template <class T>
  T one_of(const std::vector<T>& options) {
    return options[between(0, std::ssize(options) - 1)];
  }
  uint32_t any_code(const Format& format);
  /// Finite, of either sign, with a magnitude's code in this range.
  uint32_t finite_code(const Format& format, int64_t lowest, int64_t highest);
  uint32_t finite_code(const Format& format) {
    return finite_code(format, 0, static_cast<int64_t>(format.largest_code()));
  }
  uint32_t special_code(const Format& format);
  /// Or a neighbour of it.
  uint32_t code_near(const Format& format, double value);
  /// The nearest that the unit takes without a fault.
  int32_t scale_near(int64_t wanted) const;
  void fill(UnitCase& task, int64_t lowest_percent, int64_t highest_percent);

  void aim_cast(UnitCase& task);
  void aim_at_cancellation(UnitCase& task);
  void aim_at_a_tie(UnitCase& task);
  void aim_at_subnormals(UnitCase& task);
  void aim_at_overflow(UnitCase& task);
  void aim_at_specials(UnitCase& task);

  const RtlUnit& unit_;
  uint64_t key_;
  uint64_t draws_ = 0;
};

}  // namespace tilesim
