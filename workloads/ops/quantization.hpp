// Computes on int8 tensors with a scale and a zero point, as TensorFlow 2.19's TFLite reference kernels do.
#pragma once

#include "workloads/ops/element.hpp"

namespace tilesim {

/// The number is multiplier * 2^(exponent - 31). The multiplier is in [2^30, 2^31), or zero.
struct FixedPoint {
  int64_t multiplier = 0;
  int exponent = 0;
};

FixedPoint to_fixed_point(double factor);

/// Scales an int32 as TFLite does: by a left shift, a rounded high product, and a rounded right shift.
ScalarOperand rescaled(Expression& e, const ScalarOperand& value, const FixedPoint& factor);

inline const Quantization& quantization_of(const Graph& graph, const Operator& op, size_t operand) {
  return graph.values[op.operands[operand]].quantization.value();
}

// The next two return a quantized result without its zero point, which the epilogue adds.
ScalarOperand quantized_sum(Element& e);
ScalarOperand quantized_product(Element& e);
/// Converts an element while keeping its real value. The operand and the result may each be quantized or not.
ScalarOperand requantized(Element& e);

/// Rejects operands whose quantization TFLite's kernels do not support.
void check_quantization(const Graph& graph, const Operator& op);

/// Returns the operand `multipliers` of a quantized contraction.
Tensor multipliers_of(const Graph& graph, const Operator& op);

}  // namespace tilesim
