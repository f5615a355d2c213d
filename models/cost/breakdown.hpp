#pragma once

#include <array>
#include <cstdint>
#include <numeric>
#include <string_view>

namespace tilesim {

enum class Activity { compute, rearrange, exchange, sync, memory, host };

inline constexpr std::array<std::string_view, 6> activity_names{"compute", "rearrange", "exchange",
                                                                "sync",    "memory",    "host"};

inline std::string_view name_of(Activity activity) {
  return activity_names.at(static_cast<size_t>(activity));
}

/// A breakdown splits a cycle count by activity.
struct Breakdown {
  std::array<int64_t, activity_names.size()> cycles{};

  int64_t& operator[](Activity activity) { return cycles[static_cast<size_t>(activity)]; }
  int64_t operator[](Activity activity) const { return cycles[static_cast<size_t>(activity)]; }
  int64_t total() const { return std::accumulate(cycles.begin(), cycles.end(), int64_t{0}); }

  Breakdown& operator+=(const Breakdown& other) {
    for (size_t i = 0; i < cycles.size(); ++i) cycles[i] += other.cycles[i];
    return *this;
  }
};

/// Counts the cycles in which each engine works, whether or not other work hides them.
struct BusyCycles {
  int64_t compute = 0;
  int64_t exchange = 0;
  int64_t dram = 0;
  int64_t host_link = 0;

  BusyCycles& operator+=(const BusyCycles& other) {
    return *this = {compute + other.compute, exchange + other.exchange, dram + other.dram,
                    host_link + other.host_link};
  }
};

}  // namespace tilesim
