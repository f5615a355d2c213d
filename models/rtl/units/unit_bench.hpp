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

/// Streams cases through a unit, and checks each result and the handshakes as they come.
class UnitBench {
 public:
  UnitBench(RtlUnit unit, std::filesystem::path failure_folder);
  UnitBench(const UnitBench&) = delete;
  UnitBench& operator=(const UnitBench&) = delete;
  ~UnitBench() = default;

  const RtlUnit& unit() const { return unit_; }
  const HandshakeCounts& handshakes() const { return handshakes_; }
  /// Returns the number of results that matched the model.
  int64_t agreed() const { return agreed_; }

  /// Returns the RTL's results, or throws a Mismatch. With a `stall_key`, both handshakes stall at random,
  /// and the unit is watched for spurious results after the last case.
  std::vector<Answer> run(std::span<const UnitCase> cases, std::optional<uint64_t> stall_key = std::nullopt);

 private:
  RtlUnit unit_;
  std::filesystem::path failure_folder_;
  RtlModel model_;
  UnitPins pins_;
  HandshakeCounts handshakes_;
  int64_t agreed_ = 0;
};

}  // namespace tilesim
