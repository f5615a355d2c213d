// Completes what the device computes for an operator with the operator's epilogue.
#pragma once

#include "workloads/graph/graph.hpp"

namespace tilesim {

/// Clamps the value, so that the expression's last op gives the result.
void apply_clamp(Expression& e, const ScalarOperand& value, const Epilogue& epilogue, const Format& format);

/// Does the same, and first adds the zero point of a quantized result.
void apply_epilogue(Expression& e, const ScalarOperand& value, const Epilogue& epilogue,
                    const Format& format);

/// Returns the body of an elementwise operator or a reduction. The last op of its last stage gives the
/// result.
Body body_of(const Graph& graph, const Operator& op);

}  // namespace tilesim
