// The one place that lowers an operator's epilogue, for every back end.
#pragma once

#include "workloads/drivers/host/emitter.hpp"

namespace tilesim {

/// Ends the expression with the epilogue's clamp. For a quantized result the value must be a code.
void apply_clamp(Expression& e, const ScalarOperand& value, const Epilogue& epilogue, const Format& format);

/// Adds the zero point of a quantized result, and then clamps.
void apply_epilogue(Expression& e, const ScalarOperand& value, const Epilogue& epilogue,
                    const Format& format);

/// Returns whether a contraction's sums must stay unrounded for its epilogue. A clamp alone gives the same
/// bits after the rounding, from fewer bytes.
bool needs_wide_sums(const Operator& op);

inline bool has_epilogue(const Operator& op) { return needs_wide_sums(op) || op.epilogue.clamp.clamps(); }

/// Emits a contraction's epilogue up to its cast as a map. The output channels are along `channel_axis`.
void emit_epilogue(HostEmitter& emitter, const View& sums, const View& result, size_t channel_axis);

/// Returns a contraction's epilogue as the tiles' instruction for it, without sizes, addresses or a scale.
MatrixEpilogue epilogue_instruction(const Graph& graph, const Operator& op, const Format& partials);

}  // namespace tilesim
