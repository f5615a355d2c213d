#include "models/network/runs.hpp"

#include <algorithm>

namespace tilesim {

Runs::Runs(const TransferDescriptor& descriptor, Weight run_weight)
    : run_weight_(std::move(run_weight)),
      rank_(descriptor.axes.size()),
      outermost_(rank_),
      inner_bytes_(descriptor.element_bytes) {
  int64_t bytes = descriptor.element_bytes;
  for (size_t index = rank_; index-- > 0;) {
    const TransferAxis& axis = descriptor.axes[index];
    const int64_t count = axis.pieces.front().count;
    const bool uniform = std::all_of(axis.pieces.begin(), axis.pieces.end(),
                                     [&](const Piece& piece) { return piece.count == count; });
    if (uniform && count == 1) continue;
    if (axis.source_stride != bytes || axis.destination_stride != bytes) break;
    outermost_ = index;
    inner_bytes_ = bytes;
    if (!uniform) break;
    bytes *= count;
  }
}

}  // namespace tilesim
