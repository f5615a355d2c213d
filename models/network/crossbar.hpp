#pragma once

#include "models/network/network.hpp"

namespace tilesim {

/// A crossbar connects all tiles at the same time, so the busiest port sets the duration.
class Crossbar : public Network {
 public:
  explicit Crossbar(const Architecture& arch) : config_(arch.exchange), tile_count_(arch.tiles.count) {}

  ExchangeCost cost(std::span<const Transfer* const> transfers) const override;
  int64_t run_cycles(int64_t run_bytes, bool to_pairs) const override;
  double port_cycles(double messages, double run_cycles) const override;
  int64_t latency_cycles() const override { return config_.latency_cycles; }
  double link_cycles_per_byte(std::span<const Flow> /*sample*/) const override { return 0; }

 private:
  /// A message's last run needs no gap.
  int64_t message_cycles() const { return config_.message_cycles - config_.run_gap_cycles; }

  const ExchangeConfig& config_;
  int64_t tile_count_;
};

}  // namespace tilesim
