#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "models/rtl/units/unit.hpp"

namespace tilesim {

/// One cast, of a[0], or one dot product.
struct UnitCase {
  const Format* format = nullptr;
  const Format* weight_format = nullptr;  ///< Null for a cast, as is the next.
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

/// By the scalar definitions.
Answer expected_answer(const RtlUnit& unit, const UnitCase& task);

/// Any NaN stands for any other, and beside a fault the code does not count.
bool agree(const UnitCase& task, const Answer& a, const Answer& b);

std::string answer_text(const UnitCase& task, const Answer& answer);
/// Indented lines, for a person.
std::string operands_text(const UnitCase& task);

/// The `case` key of a file to replay.
std::string case_yaml(const UnitCase& task);
/// Refuses one that the unit does not take.
UnitCase read_case(const RtlUnit& unit, const Yaml& map);

}  // namespace tilesim
