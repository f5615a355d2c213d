#pragma once

#include <algorithm>

#include "support/arithmetic.hpp"
#include "workloads/kernels/layout.hpp"

namespace tilesim {

/// A row of elements in equal shares on the first tiles. The last owner may have fewer, and computes on
/// whatever lies in the rest of its share.
struct Owners {
  int64_t elements = 1;
  int64_t shard = 1;

  int64_t count() const { return ceil_div(elements, shard); }
  int64_t last_shard() const { return elements - (count() - 1) * shard; }
  TileSet tiles() const { return all_tiles(count()); }

  /// With `overlap`, of a row that is so much longer, of which each owner also has the elements after its
  /// own.
  Layout layout(int64_t overlap = 0) const {
    LayoutAxis axis{elements + overlap, 1};
    for (int64_t owner = 0; owner < count(); ++owner) {
      axis.spans.push_back({owner * shard, std::min(shard, elements - owner * shard) + overlap, owner});
    }
    return {{axis}, shard + overlap};
  }
};

}  // namespace tilesim
