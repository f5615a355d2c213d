#pragma once

#include <cstdint>
#include <vector>

#include "models/rtl/units/unit_case.hpp"

namespace tilesim {

/// Generates seeded test cases that a unit accepts, across all of its settings.
class CaseMaker {
 public:
  CaseMaker(const RtlUnit& unit, uint64_t key) : unit_(unit), key_(key) {}

  /// Returns a case with these formats and otherwise random settings, whose operands and log2 scale are zero.
  UnitCase blank(const Format* format = nullptr, const Format* weights = nullptr,
                 const Format* result = nullptr);
  /// Returns a case aimed at ties, at the ends of the ranges, at cancellation, or at non-finite values.
  UnitCase corner();
  UnitCase random();

 private:
  int64_t between(int64_t lowest, int64_t highest);
  template <class T>
  T one_of(const std::vector<T>& options) {
    return options[between(0, std::ssize(options) - 1)];
  }
  uint32_t any_code(const Format& format);
  /// Returns a finite code of either sign, whose magnitude bits are between `lowest` and `highest`.
  uint32_t finite_code(const Format& format, int64_t lowest, int64_t highest);
  uint32_t finite_code(const Format& format) {
    return finite_code(format, 0, static_cast<int64_t>(format.largest_code()));
  }
  uint32_t special_code(const Format& format);
  /// Returns the code of `value`, or an adjacent code.
  uint32_t code_near(const Format& format, double value);
  /// Returns the scale nearest to `wanted` that the unit accepts without a fault.
  int32_t scale_near(int64_t wanted) const;
  void fill(UnitCase& task, int64_t lowest_percent, int64_t highest_percent);
  void draw_scales(UnitCase& task);
  double corner_value(const Format& format);

  void aim_cast(UnitCase& task);
  void aim_at_cancellation(UnitCase& task);
  void aim_at_a_tie(UnitCase& task);
  void aim_at_subnormals(UnitCase& task);
  void aim_at_the_smallest_normal(UnitCase& task);
  void aim_at_overflow(UnitCase& task);
  void aim_at_the_largest_sum(UnitCase& task);
  void aim_at_specials(UnitCase& task);

  const RtlUnit& unit_;
  uint64_t key_;
  uint64_t draws_ = 0;
};

}  // namespace tilesim
