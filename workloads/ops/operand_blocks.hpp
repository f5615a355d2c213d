#pragma once

#include <optional>
#include <vector>

#include "workloads/graph/graph.hpp"

// Says where the blocks of a contraction's input (side 0) and weights (side 1) lie.

namespace tilesim {

/// Blocks run along the input channels, and stay within a group. Their rows are a matmul's rows and columns,
/// or a convolution's filters. A block of an image has one pixel or all, and a filter's whole row has all
/// taps.
struct OperandBlocks {
  BlockLayout layout;
  /// This permutes the layout's four axes to [group, image, channel, pixel] or [group, filter, channel, tap].
  std::vector<size_t> order;
  BlockShape block;  ///< A length that covers all channels stays as it is.
};

OperandBlocks operand_blocks(const Graph& graph, const Operator& op, size_t side, BlockShape block);

/// Returns the block of the operand's scales, which are its format's or the model's, if it has any.
std::optional<BlockShape> block_of_scales(const Graph& graph, const Operator& op, size_t side);

/// An operand without scales has blocks of one row, for its packs.
inline OperandBlocks operand_blocks(const Graph& graph, const Operator& op, size_t side) {
  return operand_blocks(graph, op, side, block_of_scales(graph, op, side).value_or(BlockShape()));
}

/// Merges each axis into the one outside it, if the blocks stay boxes. The summed axis stays apart.
BlockLayout with_fewest_axes(const BlockLayout& blocks);

/// Returns whether two reshapings of a tensor put the same elements in each block, and in each pack.
inline bool are_same_blocks(const BlockLayout& a, const BlockLayout& b) {
  return with_fewest_axes(a) == with_fewest_axes(b);
}

}  // namespace tilesim
