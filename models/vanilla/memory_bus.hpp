#pragma once

#include <span>

#include "models/memory/dram_port.hpp"
#include "support/error.hpp"

namespace tilesim {

/// The DMA reaches memory through this interface, whether that is tilesim's DRAM or another platform's bus.
class MemoryBus {
 public:
  struct Answer {
    int64_t held_until_cycle = 0;  ///< The last byte arrives one latency after this cycle.
    bool is_complete = true;       ///< A burst is cut short by a bus error, or by cancel().
  };

  virtual ~MemoryBus() = default;

  /// Returns whether send() may call wait(), and so needs a thread.
  virtual bool may_wait() const = 0;
  /// Moves a burst whose first beat is due in that cycle.
  virtual Answer send(std::span<const DramAccess> accesses, int64_t cycle) = 0;
  /// Moves data from or to the activation buffer, which takes no time. A bus has no such buffer unless it
  /// says so.
  virtual void access_buffer(std::span<const DramAccess> /*accesses*/) {
    unreachable("only tilesim's own machine has jobs with buffered tensors");
  }
  /// Makes a send() that is waiting return when its transaction ends, without starting another.
  virtual void cancel() {}
};

}  // namespace tilesim
