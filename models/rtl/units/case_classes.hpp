// This file sorts test cases by what is hard about them, and mismatches by how the answers differ.
#pragma once

#include <array>
#include <bitset>
#include <string_view>
#include <utility>
#include <vector>

#include "models/rtl/units/unit_case.hpp"

namespace tilesim {

/// The classes up to `range_fault` describe a case, and the others a difference. Several may apply at once.
enum class CaseClass {
  exact,
  rounded,
  tie,
  subnormal_operand,
  subnormal_result,
  underflow,
  overflow,
  infinite_operand,
  nan_operand,
  cancellation,
  range_fault,
  zero_sign,
  last_place,
  value,
  block_scale,
  padding,
  fault,
  inexact_flag,
  underflow_flag,
  overflow_flag,
  divide_by_zero_flag,
  invalid_flag
};

inline constexpr std::array case_class_names{"exact",
                                             "rounded",
                                             "tie",
                                             "subnormal_operand",
                                             "subnormal_result",
                                             "underflow",
                                             "overflow",
                                             "infinite_operand",
                                             "nan_operand",
                                             "cancellation",
                                             "range_fault",
                                             "zero_sign",
                                             "last_place",
                                             "value",
                                             "block_scale",
                                             "padding",
                                             "fault",
                                             "inexact_flag",
                                             "underflow_flag",
                                             "overflow_flag",
                                             "divide_by_zero_flag",
                                             "invalid_flag"};

struct CaseClasses : std::bitset<case_class_names.size()> {
  void add(CaseClass one, bool applies = true) {
    if (applies) set(static_cast<size_t>(one));
  }
  Names names() const;
};

using NamedCounts = std::vector<std::pair<std::string_view, int64_t>>;

/// Counts the cases in each class.
class ClassCounts {
 public:
  void add(const CaseClasses& classes);
  /// Lists the classes that have cases, and those that are `always` wanted.
  NamedCounts listed(const CaseClasses& always = {}) const;

 private:
  std::array<int64_t, case_class_names.size()> counts_{};
};

/// Holds what one result would be if nothing were rounded.
struct ExactValue {
  double value = 0;  ///< If a double cannot hold it, this is rounded to odd.
  bool fits_a_double = true;
  double largest_term = 0;
};

std::vector<ExactValue> exact_values(const UnitCase& task);

/// Returns the classes of the case that this unit can have.
CaseClasses possible_classes(const RtlUnit& unit);
CaseClasses classes_of(const UnitCase& task, const Answer& expected);

/// Returns nothing if the answers agree. All NaNs count as equal, a fault hides the rest, and so does a
/// wrong result the flags.
CaseClasses differences(const UnitCase& task, const Answer& expected, const Answer& answer);
/// Returns how many codes apart two values are, or nothing if one is NaN.
std::optional<int64_t> last_places_apart(const Format& format, uint32_t a, uint32_t b);

/// Reads the classes that a unit waives. Refuses those that would waive every mismatch.
CaseClasses read_waivers(const RtlUnit& unit);
/// A mismatch is waived by any class of its case, or by all the classes of its difference.
bool is_waived(const CaseClasses& waivers, const CaseClasses& of_case, const CaseClasses& of_difference);

}  // namespace tilesim
