// This file helps to judge a wrong result, by running the unit on more cases.
#pragma once

#include <span>
#include <string>

#include "models/rtl/units/case_classes.hpp"

namespace tilesim {

struct UnitDiagnosis {
  UnitCase smallest;  ///< This is the smallest case found that is wrong too.
  std::string text;   ///< The lines are indented, and each ends in a newline.
};

/// Finds another latency that fits the batch, or else shrinks the case, which gave a wrong result in it.
UnitDiagnosis diagnose(const RtlUnit& unit, std::span<const UnitCase> batch, const UnitCase& wrong);

}  // namespace tilesim
