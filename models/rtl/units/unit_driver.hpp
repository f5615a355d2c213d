#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "models/rtl/units/unit_pins.hpp"

namespace tilesim {

struct HandshakeCounts {
  int64_t cycles = 0;
  int64_t idle_cycles = 0;     ///< The bench had a case but held `in_valid` low.
  int64_t refused_cycles = 0;  ///< The unit did not accept the case.
  int64_t held_cycles = 0;     ///< The bench did not accept the result.
};

struct StreamPlan {
  /// With a key, both handshakes stall at random, and the unit is watched for spurious results at the end.
  std::optional<uint64_t> stall_key;
  std::optional<int64_t> latency;       ///< This takes the place of the unit's own.
  std::optional<int64_t> traced_cycle;  ///< If set, the waveform is written, and ends with this cycle.
};

/// Holds what the unit did with a batch of cases. Cycles count from its reset.
struct Observation {
  std::vector<Answer> answers;
  std::vector<int64_t> answer_cycles;
  /// This is a broken handshake, a failed assertion or a hang, after the answers above.
  std::optional<std::string> failure;
  int64_t last_cycle = 0;
};

/// Streams cases through a unit. It checks the handshakes, and leaves the results to its caller.
class UnitDriver {
 public:
  /// The unit must outlive the driver.
  explicit UnitDriver(const RtlUnit& unit, const std::filesystem::path& waveform = {})
      : unit_(unit), model_(unit.design, waveform), pins_(unit, model_) {}
  UnitDriver(const UnitDriver&) = delete;
  UnitDriver& operator=(const UnitDriver&) = delete;
  ~UnitDriver() = default;

  /// Resets the unit first. There must be at least one case.
  Observation run(std::span<const UnitCase> cases, const StreamPlan& plan = {});
  const HandshakeCounts& handshakes() const { return handshakes_; }

 private:
  const RtlUnit& unit_;
  RtlModel model_;
  UnitPins pins_;
  HandshakeCounts handshakes_;
};

}  // namespace tilesim
