#pragma once

#include <cstdint>
#include <vector>

namespace tilesim {

/// A buffer that is in use from one operator to another, both included.
struct Allocation {
  int64_t bytes = 0;
  int64_t first_use = 0;
  int64_t last_use = 0;

  bool is_live_at(int64_t time) const { return first_use <= time && time <= last_use; }
};

/// An address for each buffer, the same on every tile, such that buffers in use together do not overlap.
std::vector<int64_t> assign_addresses(const std::vector<Allocation>& buffers);

}  // namespace tilesim
