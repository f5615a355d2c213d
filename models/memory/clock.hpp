// In tilesim's own machine, SystemC time counts cycles of the accelerators' clock rather than seconds,
// because a real clock period would be rounded to the kernel's resolution.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <systemc>

#include "support/arithmetic.hpp"

namespace tilesim {

/// A cycle has more than one tick, to leave room for a clock's falling edge.
inline constexpr int64_t ticks_per_cycle = 2;

inline sc_core::sc_time time_of(int64_t cycles) {
  return sc_core::sc_time::from_value(checked_multiply(cycles, ticks_per_cycle));
}

inline int64_t cycles_of(const sc_core::sc_time& time) {
  return static_cast<int64_t>(time.value()) / ticks_per_cycle;
}

inline int64_t current_cycle() { return cycles_of(sc_core::sc_time_stamp()); }

/// Places a clock's edges in the kernel's time. Each edge is rounded on its own, so a period that is not a
/// whole number of ticks does not drift. The default is the clock of tilesim's own machine.
class Clock {
 public:
  explicit Clock(long double period_ticks = ticks_per_cycle) : period_ticks_(period_ticks) {}

  /// Returns the time at which so many cycles have passed.
  sc_core::sc_time time_at(long double cycles) const {
    const long double ticks = std::floor(cycles * period_ticks_ + 0.5L);
    if (ticks >= 0x1p64L) throw CountOverflow();
    return sc_core::sc_time::from_value(static_cast<uint64_t>(ticks));
  }

  long double cycles_in(const sc_core::sc_time& time) const { return time.value() / period_ticks_; }

  /// Returns the first cycle whose edge is not in the past.
  int64_t next_cycle() const {
    const long double cycle = std::ceil((sc_core::sc_time_stamp().value() - 0.5L) / period_ticks_);
    if (cycle > most_cycles) throw CountOverflow();
    return std::max<int64_t>(static_cast<int64_t>(cycle), 0);
  }

  /// Returns the time from now until that cycle, or zero if it has passed.
  sc_core::sc_time until(long double cycle) const {
    return std::max(time_at(cycle), sc_core::sc_time_stamp()) - sc_core::sc_time_stamp();
  }

 private:
  long double period_ticks_;
};

}  // namespace tilesim
