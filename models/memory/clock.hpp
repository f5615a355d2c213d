// SystemC time counts cycles of the accelerators' clock rather than seconds, because a real clock period
// would be rounded to the kernel's resolution.
#pragma once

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

}  // namespace tilesim
