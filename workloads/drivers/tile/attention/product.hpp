#pragma once

#include <optional>

#include "workloads/drivers/common/block_cast.hpp"
#include "workloads/drivers/tile/attention/blocking.hpp"
#include "workloads/drivers/tile/vector/tile_emitter.hpp"

// Emits one of the two matrix products of an attention's block.

namespace tilesim {

/// A factor is [groups, rows, terms], with its terms padded to whole weight blocks.
class AttentionFactor {
 public:
  /// The buffer's terms lie along the axis `summed`. Its rows lie along `rows`, and may include the members.
  /// If the products have a format of their own, this takes the buffers for the cast.
  AttentionFactor(TileEmitter& emitter, const AttentionProblem& problem, const View& buffer, size_t rows,
                  size_t summed);

  /// Casts the buffer, if the products need that. Its padding must be zero.
  void cast(TileEmitter& emitter) const;

  /// Multiplies this input by the weights. The result has its rows along `query`.
  void multiply(TileEmitter& emitter, const AttentionFactor& weights, const View& to, bool accumulates) const;

 private:
  const View& codes() const { return parts_.format != nullptr ? parts_.codes : parts_.values; }
  Encoding encoding(bool is_weights) const;

  const AttentionProblem* problem_;
  BlockViews parts_;
};

}  // namespace tilesim
