#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "models/rtl/cosim.hpp"
#include "models/rtl/units/suites.hpp"
#include "models/rtl/units/unit_bench.hpp"

namespace tilesim {

using NamedCounts = std::vector<std::pair<std::string_view, int64_t>>;

/// Holds what `tilesim cosim` found in one RTL unit.
struct UnitReport {
  std::string top;
  CosimCounts counts;
  NamedCounts suites;
  NamedCounts coverage;
  HandshakeCounts handshakes;
  std::optional<std::string> mismatch;
};

UnitReport check_unit(const RtlUnit& unit, const SuitePlan& plan, const CosimOptions& options);

/// Runs the case alone, and then many times with stalls, because a handshake bug needs stalls to show.
UnitReport replay_case(const RtlUnit& unit, const UnitCase& task, const CosimOptions& options);

std::string to_json(const std::vector<UnitReport>& reports);
std::string to_table(const std::vector<UnitReport>& reports);

}  // namespace tilesim
