#pragma once

#include <algorithm>

#include "support/arithmetic.hpp"
#include "workloads/kernels/layout.hpp"

namespace tilesim {

/// Distributes a row of elements in equal shards over the first tiles, its owners. The last owner may have
/// fewer elements, and computes on whatever the rest of its shard holds.
struct Owners {
  int64_t elements = 1;
  int64_t shard = 1;

  int64_t count() const { return ceil_div(elements, shard); }
  int64_t last_shard() const { return elements - (count() - 1) * shard; }
  TileSet tiles() const { return all_tiles(count()); }

  /// With `overlap`, the row is that much longer, and each shard also has that many elements of the next.
  Layout layout(int64_t overlap = 0) const {
    LayoutAxis axis{elements + overlap, 1};
    for (int64_t owner = 0; owner < count(); ++owner) {
      axis.spans.push_back({owner * shard, std::min(shard, elements - owner * shard) + overlap, owner});
    }
    return {{axis}, shard + overlap};
  }
};

}  // namespace tilesim
