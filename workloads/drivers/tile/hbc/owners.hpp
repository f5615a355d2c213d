#pragma once

#include <algorithm>

#include "support/arithmetic.hpp"
#include "workloads/kernels/layout.hpp"

namespace tilesim {

/// A row of elements in equal shares on the first tiles. The last owner may have fewer, and computes on
/// whatever lies in the rest of its share.
struct Owners {
  int64_t elements = 1;
  int64_t share = 1;

  int64_t count() const { return ceil_div(elements, share); }
  int64_t last_share() const { return elements - (count() - 1) * share; }
  TileSet tiles() const { return all_tiles(count()); }

  /// With `overlap`, of a row that is so much longer, of which each owner also has the elements after its
  /// own.
  Placement placement(int64_t overlap = 0) const {
    PlacementAxis axis{elements + overlap, 1};
    for (int64_t owner = 0; owner < count(); ++owner) {
      axis.spans.push_back({owner * share, std::min(share, elements - owner * share) + overlap, owner});
    }
    return {{axis}, share + overlap};
  }
};

}  // namespace tilesim
