// Predicts from the programs that were tried which price and which streamed constants will fit best.
#pragma once

#include <limits>

#include "workloads/compiler/streaming.hpp"

namespace tilesim {

inline constexpr double never_fits = std::numeric_limits<double>::infinity();

/// Prices come in levels, so that like chips try the same ones. Level 0 is free, and every sixth doubles it.
double price_at(int level);
inline constexpr int highest_level = 330;

/// A trial is what one program has shown.
struct Trial {
  Terms terms;
  int level = 0;
  double cycles = 0;
  int64_t arena_bytes = 0;  ///< The program uses this much, which may be more or less than the terms gave it.
  int64_t spare_bytes = 0;
  /// The code, and the room that constants take beyond their size, are what a higher price can shrink.
  double elastic_bytes = 0;
  std::vector<Residence> residences;
};

Trial trial_of(const TileProgram& program, Terms terms, int level, std::vector<Residence> residences);

struct Forecast {
  double cycles = never_fits;
  int level = 0;
  std::vector<bool> streamed;
};

/// Extrapolates from one trial to other prices and other streamed constants. Near the trial, bytes trade for
/// cycles at its price. How fast they shrink with the price is fitted to the other trials.
class Forecaster {
 public:
  /// `peers` are the earlier trials with the same arena, and `free` is a trial at level 0.
  Forecaster(const Trial& trial, const std::vector<const Trial*>& peers, const Trial& free);

  /// Returns the best way to fit, if code and constants had this many bytes more than in the trial.
  Forecast with_more_bytes(int64_t bytes) const;

 private:
  double scale_of(int level) const;
  double elastic_bytes_at(int level) const;

  const Trial& trial_;
  double idle_price_;  ///< Plans hardly react to a price below this.
  double slope_;
  std::map<int, double> elastic_bytes_by_level_;
  StreamingChoice streaming_;
  int64_t streamed_bytes_ = 0;
  double lost_cycles_ = 0;
};

}  // namespace tilesim
