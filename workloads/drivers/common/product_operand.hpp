#pragma once

#include <optional>

#include "isa/encoding.hpp"
#include "workloads/ops/operand_blocks.hpp"

namespace tilesim {

/// Tells a driver how the input (side 0) or the weights (side 1) of a contraction are stored.
struct ProductOperand {
  ProductOperand(const Graph& graph, const Operator& op, size_t side);

  OperandBlocks blocks;
  const Format* stored_format;  ///< Packed codes are stored as bytes.
  Encoding encoding;            ///< The tables have their formats, but no addresses.
  PerTable<size_t> positions;   ///< These are the tables' places among the operands.
  int64_t zero_point = 0;
  /// Taps can be gathered into one row of channels if that opens no pack, and all of them have one scale.
  bool allows_im2col = true;
};

inline bool allows_im2col(const Graph& graph, const Operator& op) {
  return ProductOperand(graph, op, 0).allows_im2col && ProductOperand(graph, op, 1).allows_im2col;
}

}  // namespace tilesim
