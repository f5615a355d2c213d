#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "models/rtl/units/unit_case.hpp"

namespace tilesim {

struct SuitePlan {
  uint64_t seed = 0;
  int64_t cases = 50'000;  ///< The corner suite and the random suite each have this many cases.
  bool is_exhaustive = true;
};

struct Batch {
  std::string_view suite;
  std::span<const UnitCase> cases;
  std::optional<uint64_t> stall_key;
};

/// Visits the corner cases, then the random cases with stalls, then the exhaustive ones. Those are every cast
/// input of at most 16 bits in every setting, or every pair of operands of at most 8 bits in all formats.
void for_each_batch(const RtlUnit& unit, const SuitePlan& plan,
                    const std::function<void(const Batch&)>& visit);

}  // namespace tilesim
