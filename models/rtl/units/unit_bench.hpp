#pragma once

#include <optional>
#include <span>
#include <vector>

#include "models/rtl/cosim.hpp"
#include "models/rtl/units/case_classes.hpp"
#include "models/rtl/units/unit_driver.hpp"

namespace tilesim {

/// Holds what a bench has found so far.
struct UnitFindings {
  CosimCounts counts;
  ClassCounts mismatches;
  ClassCounts waived;
  std::optional<std::string> first_mismatch;
};

/// Streams cases through a unit, and holds each result to the model's.
class UnitBench {
 public:
  UnitBench(RtlUnit unit, CosimOptions options);
  UnitBench(const UnitBench&) = delete;
  UnitBench& operator=(const UnitBench&) = delete;
  ~UnitBench() = default;

  const RtlUnit& unit() const { return unit_; }
  const HandshakeCounts& handshakes() const { return driver_.handshakes(); }
  const UnitFindings& findings() const { return findings_; }

  /// Returns the right answers. Throws a Mismatch at the first that the RTL gets wrong, unless it keeps
  /// going, and always if the unit breaks its handshake or stops.
  std::vector<Answer> run(std::span<const UnitCase> cases, std::optional<uint64_t> stall_key = std::nullopt);

 private:
  /// Counts one answer. Returns whether it is wrong and not waived.
  bool note(const UnitCase& task, const Answer& expected, const Answer& answer);
  /// Describes the failure at one case of the batch, and writes its files.
  std::string report(std::span<const UnitCase> cases, std::optional<uint64_t> stall_key,
                     const Observation& seen, size_t index) const;

  RtlUnit unit_;
  CosimOptions options_;
  CaseClasses waivers_;
  UnitDriver driver_;
  UnitFindings findings_;
};

}  // namespace tilesim
