#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "models/rtl/units/unit.hpp"

namespace tilesim {

/// A test case is one cast of a[0], or one dot product.
struct UnitCase {
  const Format* format = nullptr;
  const Format* weight_format = nullptr;  ///< Both `weight_format` and `partials` are null for a cast.
  const Format* partials = nullptr;
  const Format* result_format = nullptr;
  Rounding rounding = Rounding::nearest_even;
  Overflow overflow = Overflow::nonfinite;
  int32_t log2_scale = 0;
  bool checked = true;
  std::vector<uint32_t> a;
  std::vector<uint32_t> b;
  uint32_t c = 0;
};

struct Answer {
  uint32_t code = 0;
  bool fault = false;
};

/// Computes the right answer from the scalar definitions.
Answer expected_answer(const RtlUnit& unit, const UnitCase& task);

/// Compares two answers. All NaNs count as equal, and the code is ignored if there is a fault.
bool agree(const UnitCase& task, const Answer& a, const Answer& b);

std::string answer_text(const UnitCase& task, const Answer& answer);
/// Returns the operands as indented lines for an error message.
std::string operands_text(const UnitCase& task);

/// Returns the YAML of the `case` key of a replay file.
std::string case_yaml(const UnitCase& task);
/// Reads a case, and throws if the unit does not support it.
UnitCase read_case(const RtlUnit& unit, const Yaml& map);

}  // namespace tilesim
