// Describes how an attention is split over the tiles, and into blocks.
#pragma once

#include "workloads/drivers/plan.hpp"
#include "workloads/ops/attention.hpp"

namespace tilesim {

/// Every buffer has these axes, with extent 1 along those that it lacks. A head is one of k and v, and the
/// heads of q that share it are its members.
namespace attention_axis {
enum : size_t { batch, head, member, query, key, column, count };
}  // namespace attention_axis

struct AttentionProblem : Attention {
  explicit AttentionProblem(const PlanRequest& request);

  const Architecture& arch;
  const Format& format;
  const Format* products;  ///< If set, the tiles cast each factor of a product to this, in their own blocks.
  const Format* cache;     ///< If set, the tiles widen each block of k and v from this.
  const Format& partials;
  const MatrixMode& mode;
  Shape extents;  ///< These are of the axes up to `key`, along which only the keys count that are seen.

  int64_t block_inputs() const { return mode.block_inputs; }
  int64_t block_outputs() const { return arch.tiles.block_outputs(mode); }
  /// Unless the scores are scaled in a pass of their own, the scale goes into the exponent.
  bool scales_first() const { return !mask_shape.empty() || softcap > 0 || scale <= 0; }
  /// Returns the loops of a product with so many groups, rows, terms and outputs.
  MatrixShape product_shape(int64_t groups, int64_t rows, int64_t terms, int64_t outputs) const {
    return {.groups = groups,
            .columns = rows,
            .in_blocks = ceil_div(terms, block_inputs()),
            .out_blocks = ceil_div(outputs, block_outputs())};
  }
};

/// Each axis up to `key` is cut into chunks, which are dealt out in turn to so many parts of the chip. In one
/// step, all tiles thus have queries that lie together, and a causal attention skips the same keys on all of
/// them.
struct AttentionBlocking {
  std::array<int64_t, attention_axis::column> parts{};
  std::array<int64_t, attention_axis::column> chunk{};

  int64_t steps(size_t axis, int64_t extent) const {
    return ceil_div(extent, parts.at(axis) * chunk.at(axis));
  }
  /// Returns the first key that the queries of this step see, and the end of those keys.
  std::pair<int64_t, int64_t> keys_seen(const Attention& attention, int64_t step) const {
    const int64_t queries = parts[attention_axis::query] * chunk[attention_axis::query];
    return {attention.first_key_seen_by(step * queries),
            attention.keys_seen_by(std::min((step + 1) * queries, attention.queries))};
  }
  int64_t key_steps(const Attention& attention, int64_t step) const {
    const auto [first, end] = keys_seen(attention, step);
    return steps(attention_axis::key, end - first);
  }
};

Plan lower_attention(const PlanRequest& request, const AttentionProblem& problem,
                     const AttentionBlocking& blocking);

}  // namespace tilesim
