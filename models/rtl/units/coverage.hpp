#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "models/rtl/units/unit_case.hpp"

namespace tilesim {

/// Counts the test cases in each class that is hard to get right. A case may be in several classes.
class Coverage {
 public:
  explicit Coverage(const RtlUnit& unit);

  void add(const UnitCase& task, const Answer& answer);
  const std::vector<std::pair<std::string_view, int64_t>>& counts() const { return counts_; }

 private:
  void count(std::string_view name, bool applies);

  std::vector<std::pair<std::string_view, int64_t>> counts_;
};

}  // namespace tilesim
