#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "models/rtl/units/unit_pins.hpp"

namespace tilesim {

struct HandshakeCounts {
  int64_t cycles = 0;
  int64_t idle_cycles = 0;     ///< In which the bench had a case, and did not offer it.
  int64_t refused_cycles = 0;  ///< In which the unit did not take the case.
  int64_t held_cycles = 0;     ///< In which the bench did not take the result.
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
  /// The results that were right.
  int64_t agreed() const { return agreed_; }

  /// Returns the RTL's results, or throws a Mismatch. With a key, both sides stall at random, and the unit is
  /// then watched for results that nothing asked for.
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
