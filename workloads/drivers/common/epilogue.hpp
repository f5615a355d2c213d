// Lowers a contraction's epilogue. Every back end uses these functions.
#pragma once

#include "workloads/drivers/host/emitter.hpp"

namespace tilesim {

/// Returns whether a contraction's sums must stay unrounded for its epilogue. A clamp alone gives the same
/// bits after the rounding, from fewer bytes.
bool needs_wide_sums(const Operator& op);

inline bool has_epilogue(const Operator& op) {
  return needs_wide_sums(op) || op.epilogue.clamp.clamps() || op.epilogue.chain;
}

inline constexpr int64_t multiplier_rows = 3;

/// Returns a contraction's epilogue, except for a fused cast. Its tensors are the sums, and then those of the
/// channel scales, the bias, the rows of multipliers and the residual that the operator has.
Expression epilogue_expression(const Operator& op, const Format& sums, const Format& result);

/// Emits a contraction's epilogue, except for a fused cast, as a map. `channel_axis` has the output channels.
void emit_epilogue(HostEmitter& emitter, const View& sums, const View& result, size_t channel_axis);

/// Returns the tile instruction for a contraction's epilogue, with its sizes, addresses and scale unset.
MatrixEpilogue epilogue_instruction(const Graph& graph, const Operator& op, const Format& partials);

}  // namespace tilesim
