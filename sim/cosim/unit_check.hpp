#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/rtl/cosim.hpp"
#include "models/rtl/suites/suites.hpp"
#include "models/rtl/units/unit_bench.hpp"

namespace tilesim {

/// Holds what `tilesim cosim` found in one RTL unit.
struct UnitReport {
  std::string top;
  CosimCounts counts;
  NamedCounts suites;
  NamedCounts coverage;
  HandshakeCounts handshakes;
  std::optional<std::string> mismatch;
  NamedCounts mismatch_classes;
  NamedCounts waived_classes;
};

/// Returns the report of RTL that gave these counts, with a warning if its cycles are past the tolerance.
UnitReport report_of(const std::string& top, const CosimCounts& counts, const CosimOptions& options);

UnitReport check_unit(const RtlUnit& unit, const SuitePlan& plan, const CosimOptions& options);

/// Runs the case alone, and then many times with stalls, because a handshake bug needs stalls to show.
UnitReport replay_case(const RtlUnit& unit, const UnitCase& task, const CosimOptions& options);

std::string to_json(const std::vector<UnitReport>& reports);
std::string to_table(const std::vector<UnitReport>& reports);

}  // namespace tilesim
