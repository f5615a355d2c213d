// These functions show a test case in a message, and write and read it in a case file.
#pragma once

#include <string>

#include "models/rtl/units/unit_case.hpp"

namespace tilesim {

/// Returns indented lines with the operands, the exact value, both answers, their distance and their classes.
/// The last has no newline. If `is_sparse`, lanes of zeros are left out.
std::string comparison_text(const UnitCase& task, const Answer& expected, const std::optional<Answer>& answer,
                            bool is_sparse = false);

/// Returns the YAML of the `case` key of a replay file.
std::string case_yaml(const UnitCase& task);
/// Reads a case, and throws if the unit does not support it.
UnitCase read_case(const RtlUnit& unit, const Yaml& map);

}  // namespace tilesim
