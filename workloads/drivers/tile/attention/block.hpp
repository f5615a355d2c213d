// Emits what a tile computes for one block of queries and keys.
#pragma once

#include "workloads/drivers/tile/attention/blocking.hpp"
#include "workloads/drivers/tile/attention/product.hpp"
#include "workloads/drivers/tile/vector/tile_emitter.hpp"

namespace tilesim {

/// The running softmax keeps, for each query, the largest score so far, and two sums of exp(score - largest):
/// of those powers alone, and of the values weighted by them.
struct RunningSoftmax {
  View largest;
  View sum;
  View weighted;
};

/// Holds a block's operands. The views do not cover the padding, which must be zero along the summed axes.
struct AttentionBlock {
  View q;
  const AttentionFactor* queries;  ///< The first block casts them for all.
  View k;
  View v;
  std::optional<View> mask;
  std::optional<std::array<View, 2>> positions;  ///< These are given if some queries do not see some keys.
  bool is_first = true;
};

/// Takes a buffer whose rows along `axis` are padded to a multiple of `grain`.
View padded_buffer(TileEmitter& emitter, const std::string& name, const Format& format, Shape shape,
                   size_t axis, int64_t grain);

/// Zeroes what follows the view along the axis, up to the next multiple of `grain`.
void clear_padding(TileEmitter& emitter, const View& view, size_t axis, int64_t grain);

void add_block(TileEmitter& emitter, const AttentionProblem& problem, const AttentionBlock& block,
               const RunningSoftmax& running);

/// Joins the running softmaxes of several ranges of keys, which lie along the axis `key`.
RunningSoftmax joined_softmax(TileEmitter& emitter, const AttentionProblem& problem,
                              const RunningSoftmax& parts);

void normalize(TileEmitter& emitter, const RunningSoftmax& running, const View& result);

}  // namespace tilesim
